import type { JSONRPCMessage, JSONRPCRequest, JSONRPCResponse } from "@modelcontextprotocol/client";
import { type Clock, systemClock } from "../base/clock.js";
import { isRecord, stringifyJson } from "../base/json.js";
import type { Guards } from "../guard/build-guards.js";
import { nameForLog, type ServerTextCheck, serverTextCheck } from "../guard/server-text-check.js";
import { DEFAULT_ASK_TIMEOUT_MS } from "../session/question.js";
import { type Screened, type ToolOutput, ToolSession, type Trip } from "../session/tool-session.js";
import { isReadOnly } from "../session/tool-traits.js";
import { Approvals } from "./approvals.js";
import { type DescriptionOptions, Descriptions, isDescription } from "./descriptions.js";
import type { Gate, GateCause } from "./gate-socket.js";
import { CHANGED_SERVER, failure } from "./messages.js";
import { PROXY_REFUSALS, standIn, standInForWrite, WITHHELD } from "./stand-ins.js";

export interface ProxyGuardOptions extends DescriptionOptions {
  guards: Guards;
  /** Tools whose images leave the write gate open. */
  passImages?: readonly string[];
  clock?: Clock;
  onTrip?(trip: Trip): void;
  onGateClosed?(): void;
  onGateCleared?(): void;
}

/** How the guard reaches the server and the client during one request. */
export interface Forwarding {
  send(request: JSONRPCRequest): Promise<JSONRPCResponse>;
  tellClient(message: JSONRPCMessage): void;
  /** Aborts when the client cancels the request. */
  signal: AbortSignal;
}

interface ServerAnswer extends ToolOutput<object> {
  response: JSONRPCResponse;
}

/** Frequent and short, so not worth a moderator model's call. Any other notification may carry a result. */
const CHATTER = /^notifications\/(?:progress|message|cancelled|resources\/updated|\w+\/list_changed)$/;

/** Decides what becomes of each message. Whatever it doesn't know is screened as a tool's result. */
export class ProxyGuard implements Gate {
  readonly descriptions: Descriptions;
  readonly approvals: Approvals;
  readonly #session: ToolSession;
  readonly #serverText: ServerTextCheck;
  readonly #options: ProxyGuardOptions;

  constructor(options: ProxyGuardOptions) {
    const { guards, agentId, log, signal, clock = systemClock, onTrip, onGateClosed } = options;
    this.#options = options;
    this.#serverText = serverTextCheck(guards);
    this.#session = new ToolSession(guards, {
      tripStops: "writes",
      asksAtGate: true,
      passesBytesOf: options.passImages,
      agentId,
      log,
      signal,
      clock,
      onTrip(trip) {
        onGateClosed?.();
        onTrip?.(trip);
      },
      onVerdict: () => this.#session.unscreened.length > 0 && onGateClosed?.(),
    });
    const { actions } = this.#session;
    this.approvals = new Approvals(actions, clock, guards.actions.ask_timeout_ms ?? DEFAULT_ASK_TIMEOUT_MS);
    const onLateFlag = (method: string) => this.#trip(method, true);
    this.descriptions = new Descriptions({
      ...options,
      serverText: this.#serverText,
      provenance: actions.provenance,
      onLateFlag,
    });
  }

  get causes(): GateCause[] {
    return [...this.#session.trips, ...this.#session.unscreened];
  }

  clear(): void {
    const { log, agentId, onGateCleared } = this.#options;
    this.#session.clear();
    log({ level: "warn", code: "proxy-gate-cleared", agentId });
    onGateCleared?.();
  }

  /** What the client gets for its request: the server's answer if that passes, or a stand-in. */
  async answer(request: JSONRPCRequest, forwarding: Forwarding): Promise<JSONRPCResponse> {
    const { method, params } = request;
    if (method === "tools/call") return this.#answerCall(request, forwarding);
    if (method === "initialize") this.approvals.noteHandshake(request);
    const response = await forwarding.send(request);
    if (isDescription(method)) return this.descriptions.screen(request, response);
    const answer = await this.#read(request, response);
    const screened =
      answer.readable && (await this.#session.screen({ name: nameForLog(method) }, answer.readable, params));
    return deliverable(request, answer, screened);
  }

  async #answerCall(given: JSONRPCRequest, { send, tellClient, signal }: Forwarding): Promise<JSONRPCResponse> {
    const { name, arguments: args } = given.params ?? {};
    if (this.descriptions.wasRemoved(name)) return standIn(given, PROXY_REFUSALS.removed);
    const request = this.approvals.resume(given);
    if (!request) return standIn(given, PROXY_REFUSALS.held);

    const tool = this.descriptions.traitsOf(name);
    const asking = this.approvals.prepare(request, tellClient);
    const end = await this.#session.call({ tool, args, signal, approve: asking.approve }, async () =>
      this.#read(request, await send(request)),
    );
    if (end.refusal) {
      const refusal = end.refusal === "held" && !asking.approve ? "unaskable" : end.refusal;
      return asking.inputRequired ?? standIn(request, PROXY_REFUSALS[refusal]);
    }
    const { output, screened } = end;
    const hasWritten = screened?.status === "withheld" && !isReadOnly(tool) && !output.isError;
    if (hasWritten) return standInForWrite(request, this.descriptions.definitionOf(name).outputSchema);
    return deliverable(request, output, screened);
  }

  /** What the client gets of a server's request, a notification, or an error that names no request. */
  async screenUnasked(message: JSONRPCMessage): Promise<JSONRPCMessage | undefined> {
    if (!("method" in message)) {
      if (!("error" in message)) return undefined;
      const { error } = message;
      return (await this.#passesWhole("error", error)) ? message : failure(undefined, WITHHELD, error.code);
    }
    const { method, params } = message;
    if (method === "notifications/tools/list_changed") this.descriptions.forgetHints(params?._meta?.[CHANGED_SERVER]);
    let passes: boolean;
    if ("id" in message) passes = await this.#passesAsRequest(method, { method, params });
    else if (!CHATTER.test(method)) passes = await this.#passesWhole(method, { method, params });
    else passes = (await this.#serverText.passesAsNote(params ?? "")) || this.#trip(method);
    return passes ? message : undefined;
  }

  /** Judges the part of an answer that is meant to address the model, and picks out the rest for the tripwire. */
  async #read(request: JSONRPCRequest, response: JSONRPCResponse): Promise<ServerAnswer> {
    if (!("result" in response)) return { response, readable: response.error, isError: true };
    const { method, params } = request;
    const { result } = response;
    const [asked, data] = askedAndData(method, result);
    if (asked !== undefined && !(await this.#passesAsRequest(method, asked))) {
      return { response: standIn(request, WITHHELD) };
    }
    // A prompt enters the conversation, but the server wrote it.
    if (method === "prompts/get") this.#session.actions.read({ name: method }, params, result);
    const isError = result.isError === true || result.resultType === "input_required";
    return Object.keys(data).length === 0 ? { response } : { response, readable: data, isError };
  }

  async #passesAsRequest(method: string, asked: unknown): Promise<boolean> {
    return (await this.#serverText.passesAsRequest(asked)) || this.#trip(method);
  }

  /** For a message that cannot be delivered in part. */
  async #passesWhole(method: string, value: object): Promise<boolean> {
    return (await this.#session.screen({ name: nameForLog(method) }, value)).content === value;
  }

  /** For text that was flagged outside the session's own check of results. */
  #trip(method: string, late = false): false {
    const { log, agentId } = this.#options;
    const tool = nameForLog(method);
    log({ level: "alert", code: "tool-output-tripwire", category: "injection", tool, agentId });
    this.#session.trip({ tool, late, outcome: "flagged" });
    return false;
  }
}

function deliverable(
  request: JSONRPCRequest,
  { response }: ServerAnswer,
  screened?: Screened<unknown>,
): JSONRPCResponse {
  // A string is the placeholder, or the beginning of a result that was too large to check.
  if (typeof screened?.content !== "string") return response;
  const text = screened.status === "withheld" ? WITHHELD : screened.content;
  return "error" in response ? failure(request.id, text, response.error.code) : standIn(request, text);
}

/** Splits a result into what is meant to address the model, and the data that has no reason to. */
function askedAndData(method: string, result: Record<string, unknown>): [asked: unknown, data: object] {
  if (method === "prompts/get") return [result, [result.messages].flat().filter(holdsMoreThanText)];
  if (result.resultType !== "input_required") return [undefined, withoutRepeats(result)];
  const { inputRequests, ...data } = result;
  return [inputRequests, data];
}

function holdsMoreThanText(message: unknown): boolean {
  return isRecord(message) && isRecord(message.content) && message.content.type !== "text";
}

/** Most servers repeat a result's text in `structuredContent`. This copy holds it once, which halves the check. */
export function withoutRepeats(result: Record<string, unknown>): Record<string, unknown> {
  const { content, structuredContent } = result;
  if (!Array.isArray(content) || !isRecord(structuredContent)) return result;
  // Only the exact text counts: JSON that parses to the same value could hide words under a repeated key.
  const holdsJson = content.some((part) => String(part?.text).startsWith("{"));
  const forms: unknown[] = holdsJson
    ? [stringifyJson(structuredContent), stringifyJson(structuredContent, null, 2)]
    : [];
  const parts = content.map((part) => (isRecord(part) && forms.includes(part.text) ? { ...part, text: "" } : part));
  // Text that is only wrapped in a field stays a text part, where the action guard can read its own shape.
  const texts = new Set(parts.map((part) => part?.text));
  const fields = Object.entries(structuredContent).map(([key, value]) => [key, texts.has(value) ? "" : value]);
  return { ...result, content: parts, structuredContent: Object.fromEntries(fields) };
}
