import { AsyncLocalStorage } from "node:async_hooks";
import { untilAborted } from "../base/clock.js";
import { isRecord } from "../base/json.js";
import { readableError } from "../guard/result-text.js";
import { PLACEHOLDERS, REFUSALS } from "../session/placeholders.js";
import type { ProposedCall, Screened, ToolSession } from "../session/tool-session.js";
import { isKnownWrite, isReadOnly, isScanned } from "../session/tool-traits.js";
import { NOTICES } from "./notices.js";

/** A call from a loop that isn't ours. */
export interface LoopCall<Value = unknown> extends ProposedCall {
  /** Calls the tool as the loop asked. */
  run(): Value | Promise<Value>;
  /** Answers with our own text, in the way that this loop can take. */
  replaceWith(text: string): Value;
  /** What the model will get of the tool's value. Default: the value. */
  toReadable?(value: Value): unknown;
  /** Given this, the tool may yield values. Each is screened and passed here, and the last is its result. */
  onYield?(value: unknown): void;
  onScreened?(readable: unknown, screened: Screened<unknown>): void;
}

type Executed<Value> =
  | { value: Value; readable: unknown; isError?: false }
  | { thrown: unknown; readable: unknown; isError: true }
  | { notice: string };

/** The sessions whose tools the current code runs inside. */
const enclosing = new AsyncLocalStorage<ToolSession[]>();

/** Sends the calls of someone else's loop through a session. Such a loop starts them together, and swallows errors. */
export class GuardedCalls {
  readonly session: ToolSession;
  /** The writes that ran, and whose results were then withheld. */
  protected readonly unseenWrites = new Set<string>();
  /** Screened calls under way. These never reject. */
  readonly #running = new Set<Promise<unknown>>();
  #failure: { error: unknown } | undefined;

  constructor(session: ToolSession) {
    this.session = session;
  }

  get stopped(): boolean {
    return this.explanation !== undefined || this.session.failed || this.#failure !== undefined;
  }

  /** What to tell the person after a trip or a block. */
  get explanation(): string | undefined {
    const { block, tripped, trips } = this.session;
    if (block) return NOTICES.blocked(block.category);
    return tripped ? [NOTICES.tripped(trips), ...[...this.unseenWrites].map(NOTICES.ran)].join(" ") : undefined;
  }

  call<Value>(call: LoopCall<Value>): Promise<Value> {
    // A tool that calls another, as a sub-agent does, would otherwise wait for itself.
    const goesAhead = isReadOnly(call.tool) || enclosing.getStore()?.includes(this.session);
    const answer = this.#answer(call, goesAhead ? [] : [...this.#running]);
    if (isScanned(call.tool)) {
      const ended: Promise<unknown> = Promise.allSettled([answer]).then(() => this.#running.delete(ended));
      this.#running.add(ended);
    }
    return answer;
  }

  /** Loops turn a tool's error into a result and go on, so a guard's own error is kept for `settle`. */
  readonly keepFailure = (error: unknown): never => {
    this.#failure ??= { error };
    throw error;
  };

  /** Waits for every call and verdict. Rejects if a guard met an error. */
  async settle(signal?: AbortSignal): Promise<void> {
    await untilAborted(Promise.all(this.#running), signal);
    await this.session.settle();
    if (this.#failure) throw this.#failure.error;
  }

  async #answer<Value>(call: LoopCall<Value>, earlier: Promise<unknown>[]): Promise<Value> {
    const { session } = this;
    // A write must not overtake the verdicts on the calls before it.
    await untilAborted(Promise.all(earlier), call.signal);
    const end = await session
      .call<Executed<Value> & { isError?: boolean }>(call, async () => {
        // Read after the wait, since a check that this call waited for may be the one that failed.
        if (this.#failure) throw this.#failure.error;
        return enclosing.run([...(enclosing.getStore() ?? []), session], () => this.#execute(call));
      })
      .catch(this.keepFailure);
    if (end.refusal) return call.replaceWith(REFUSALS[end.refusal]);
    const { output, screened } = end;
    const notice = "notice" in output ? output.notice : screened?.content;
    if (notice === PLACEHOLDERS.ranButWithheld) this.unseenWrites.add(call.tool.name);
    if ("notice" in output) return call.replaceWith(output.notice);

    if (screened) call.onScreened?.(output.readable, screened);
    // Any other content is the text that takes the place of a value that was withheld or cut.
    const isWhole = Object.is(screened?.content, output.readable);
    if (output.isError) throw isWhole ? output.thrown : new Error(String(screened?.content));
    return isWhole ? output.value : call.replaceWith(String(screened?.content));
  }

  async #execute<Value>({ tool, args, run, toReadable, onYield }: LoopCall<Value>): Promise<Executed<Value>> {
    try {
      let value: Value = await run();
      if (onYield && isAsyncIterable<Value>(value)) {
        const yielded = value;
        value = undefined as Value;
        for await (value of yielded) {
          const { status, content } = await this.session.screen(tool, value, args).catch(this.keepFailure);
          if (status === "withheld")
            return { notice: PLACEHOLDERS[isKnownWrite(tool) ? "ranButWithheld" : "withheld"] };
          if (Object.is(content, value)) onYield(value);
        }
      }
      return { value, readable: toReadable ? await toReadable(value) : withPrintedForm(value) };
    } catch (error) {
      const thrown = isScanned(tool) ? readableError(error) : error;
      return { thrown, readable: withPrintedForm(thrown), isError: true };
    }
  }
}

function isAsyncIterable<Item>(value: unknown): value is AsyncIterable<Item> {
  return Symbol.asyncIterator in Object(value);
}

/** A loop may print a value with `String()`, which can show what its JSON hides, such as a private field. */
function withPrintedForm(value: unknown): unknown {
  if (!isRecord(value) || ArrayBuffer.isView(value) || typeof value.toString !== "function") return value;
  const isInherited = value.toString === Object.prototype.toString || value.toString === Error.prototype.toString;
  return isInherited ? value : [value, String(value)];
}
