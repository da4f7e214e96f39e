import type { ModelMessage, ToolResultPart } from "ai";
import { digest } from "../base/digest.js";
import { OUR_TEXTS, PLACEHOLDERS } from "../session/placeholders.js";
import { Rulings } from "./rulings.js";

type Call = Pick<ToolResultPart, "toolCallId" | "toolName">;

const keyCall = ({ toolCallId, toolName }: Call, text?: string) => digest([toolCallId, toolName, text ?? null]);

/** Version 7 of the SDK puts an error's name before its message, which may be a notice of ours. */
export function readError({ output }: Pick<ToolResultPart, "output">): string | undefined {
  return output.type === "error-text" ? output.value.replace(/^Error: /, "") : undefined;
}

/**
 * What the tools threw. A withheld result is an error to the Vercel AI SDK, whose UI stream may put any text in an
 * error's place. So a history from a client cannot be relied on to show a trip.
 */
export class ThrownErrors {
  readonly #known = new Rulings();

  note(call: Call, error: unknown): void {
    const text = String(Object(error).message ?? error);
    if (text === PLACEHOLDERS.withheld || text === PLACEHOLDERS.ranButWithheld) {
      this.#known.set(keyCall(call), { status: "withheld", content: text });
      return;
    }
    this.#known.set(keyCall(call, text), { status: "clean" });
    // Some models give the calls of every conversation the same ids, and another's honest error must not undo a trip.
    if (!this.#known.get(keyCall(call))) this.#known.set(keyCall(call), { status: "clean" });
  }

  /** The notice of the trip that this result hides, if it hides one. */
  findTrip(result: ToolResultPart): string | undefined {
    return this.#mayBeReplaced(result) ? this.#known.get(keyCall(result))?.content : undefined;
  }

  /** The errors of the last step that this process did not see thrown. Any of them may hide a trip. */
  listUnknown(messages: ModelMessage[]): ToolResultPart[] {
    return messages
      .slice(messages.findLastIndex(({ role }) => role !== "tool") + 1)
      .flatMap((message) => (message.role === "tool" ? message.content : []))
      .filter((part) => part.type === "tool-result")
      .filter((result) => this.#mayBeReplaced(result) && !this.#known.get(keyCall(result)));
  }

  #mayBeReplaced(result: ToolResultPart): boolean {
    const text = readError(result);
    return text !== undefined && !OUR_TEXTS.has(text) && !this.#known.get(keyCall(result, text));
  }
}
