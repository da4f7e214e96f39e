import type {
  JSONRPCMessage,
  JSONRPCRequest,
  JSONRPCResponse,
  JSONRPCResultResponse,
} from "@modelcontextprotocol/client";
import { isRecord, stringifyJson } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Guards } from "../guard/build-guards.js";
import { type Screened, type ToolOutput, ToolSession, type Trip } from "../session/tool-session.js";
import { isListing, LISTINGS } from "./connect-server.js";
import type { Gate, GateCause } from "./gate-socket.js";
import { ListedTools } from "./listed-tools.js";
import { failure } from "./messages.js";
import { nameForLog, type ServerTextCheck } from "./server-text-check.js";
import { PROXY_REFUSALS, REMOVED, standIn, WITHHELD } from "./stand-ins.js";

export interface ProxyGuardOptions {
  guards: Guards;
  serverText: ServerTextCheck;
  /** Whether a tool's server is trusted, so that its `openWorldHint: false` exempts the tool's results. */
  isTrusted?(tool: string): boolean;
  agentId?: string;
  log: Log;
  signal?: AbortSignal;
  onTrip?(trip: Trip): void;
  onGateClosed?(): void;
  onGateCleared?(): void;
}

/** How the guard reaches the server for one request. */
export interface Forwarding {
  send(request: JSONRPCRequest): Promise<JSONRPCResponse>;
  /** Aborts when the client cancels the request. */
  signal: AbortSignal;
}

interface Answer extends ToolOutput<object> {
  response: JSONRPCResponse;
}

/** A person is shown the first cause of a closed gate, and the latest ones. */
const MAX_CAUSES = 100;
const HANDSHAKES = new Set(["initialize", "server/discover"]);
/** Frequent and short, so not worth a moderator model's call. Any other notification may carry a result. */
const CHATTER = /^notifications\/(?:progress|message|cancelled|resources\/updated|\w+\/list_changed)$/;

/** Decides what becomes of each message. Whatever it doesn't know is screened as a tool's result. */
export class ProxyGuard implements Gate {
  readonly causes: GateCause[] = [];
  readonly tools: ListedTools;
  readonly #session: ToolSession;
  readonly #options: ProxyGuardOptions;

  constructor(options: ProxyGuardOptions) {
    const { guards, agentId, log, signal, isTrusted = () => false } = options;
    this.#options = options;
    this.tools = new ListedTools(isTrusted);
    this.#session = new ToolSession(guards, {
      tripStops: "writes",
      agentId,
      log,
      signal,
      onTrip: (trip) => this.#onTrip(trip),
      onVerdict: (verdict, { tool = "" }) => {
        if (verdict.outcome !== "unscreened" || !verdict.allowed || verdict.late) return;
        this.#addCause({ tool, late: false, outcome: "unscreened", cause: verdict.cause });
      },
    });
  }

  /** Opens the write gate again, on a person's word. */
  clear(): void {
    const { log, agentId, onGateCleared } = this.#options;
    this.causes.length = 0;
    this.#session.trips.length = 0;
    this.#session.context = "clean";
    log({ level: "warn", code: "proxy-gate-cleared", agentId });
    onGateCleared?.();
  }

  /** Whether a server's instructions may be shown. */
  async keepsInstructions(instructions: unknown): Promise<boolean> {
    const passes = await this.#options.serverText.passesAsInstructions(instructions);
    if (!passes) this.#logRemoval("instructions");
    return passes;
  }

  /** What the client gets for its request: the server's answer if that passes, or a stand-in. */
  async answer(request: JSONRPCRequest, { send, signal }: Forwarding): Promise<JSONRPCResponse> {
    const { method, params } = request;
    if (HANDSHAKES.has(method) || isListing(method)) return this.#screenDescription(request, await send(request));
    const run = async () => this.#read(request, await send(request));
    if (method !== "tools/call") {
      const output = await run();
      if (!output.readable) return output.response;
      return deliverable(request, output, await this.#session.screen({ name: nameForLog(method) }, output.readable));
    }
    if (this.tools.wasRemoved(params?.name)) return standIn(request, PROXY_REFUSALS.removed);
    const call = { tool: this.tools.traitsOf(params?.name), args: params?.arguments, signal };
    const end = await this.#session.call(call, run);
    return end.refusal ? standIn(request, PROXY_REFUSALS[end.refusal]) : deliverable(request, end.output, end.screened);
  }

  /** What the client gets of a server's request, a notification, or an error that names no request. */
  async screenUnasked(message: JSONRPCMessage): Promise<JSONRPCMessage | undefined> {
    if (!("method" in message)) {
      if (!("error" in message)) return undefined;
      const { error } = message;
      return (await this.#passesWhole("error", error)) ? message : failure(undefined, WITHHELD, error.code);
    }
    const { method, params } = message;
    if (method === "notifications/tools/list_changed") this.tools.forgetHints();
    let passes: boolean;
    if ("id" in message) passes = await this.#passesAsRequest(method, { method, params });
    else if (!CHATTER.test(method)) passes = await this.#passesWhole(method, { method, params });
    else passes = (await this.#options.serverText.passesAsNote(params ?? "")) || this.#trip(method);
    return passes ? message : undefined;
  }

  /** Judges the part of an answer that is meant to address the model, and picks out the rest for the tripwire. */
  async #read(request: JSONRPCRequest, response: JSONRPCResponse): Promise<Answer> {
    if (!("result" in response)) return { response, readable: response.error };
    const [asked, data] = askedAndData(request.method, response.result);
    if (asked !== undefined && !(await this.#passesAsRequest(request.method, asked))) {
      return { response: standIn(request, WITHHELD) };
    }
    return Object.keys(data).length === 0 ? { response } : { response, readable: data };
  }

  /** For the answer to a handshake or a listing, in which the server describes itself. */
  async #screenDescription(request: JSONRPCRequest, response: JSONRPCResponse): Promise<JSONRPCResponse> {
    if ("result" in response) {
      const key = isListing(request.method) && LISTINGS[request.method].key;
      return key ? this.#screenListing(response, request, key) : this.#screenHandshake(response, request);
    }
    // Clients probe with these methods, and a moderator's outage must not close the write gate over a probe.
    const { error } = response;
    return (await this.#keeps(error, request.method)) ? response : failure(request.id, REMOVED, error.code);
  }

  async #screenListing(response: JSONRPCResultResponse, request: JSONRPCRequest, key: string) {
    const { [key]: entries, ...rest } = response.result;
    if (!Array.isArray(entries)) {
      return (await this.#keeps(response.result, request.method)) ? response : failure(request.id, REMOVED);
    }
    if (!(await this.#keeps(rest, request.method))) return failure(request.id, REMOVED);
    const { serverText, signal } = this.#options;
    const options = { areTools: key === "tools", signal, onLateFlag: () => this.#trip(request.method) };
    const passed = await serverText.cleanEntries(entries, options);
    const clean = new Set(passed);
    for (const entry of entries) {
      if (!clean.has(entry)) this.#logRemoval(key === "tools" && isRecord(entry) ? entry.name : request.method);
    }
    if (key === "tools") this.tools.learn(entries, passed);
    return { ...response, result: { ...response.result, [key]: passed } };
  }

  async #screenHandshake(response: JSONRPCResultResponse, request: JSONRPCRequest): Promise<JSONRPCResponse> {
    const { instructions, ...rest } = response.result;
    if (!(await this.#keeps(rest, request.method))) return failure(request.id, REMOVED);
    if (instructions === undefined || (await this.keepsInstructions(instructions))) return response;
    return { ...response, result: rest };
  }

  async #keeps(description: unknown, name: unknown): Promise<boolean> {
    const passes = await this.#options.serverText.passesAsNote(description);
    if (!passes) this.#logRemoval(name);
    return passes;
  }

  async #passesAsRequest(method: string, asked: unknown): Promise<boolean> {
    return (await this.#options.serverText.passesAsRequest(asked)) || this.#trip(method);
  }

  /** For a message that cannot be delivered in part. */
  async #passesWhole(method: string, value: object): Promise<boolean> {
    return (await this.#session.screen({ name: nameForLog(method) }, value)).content === value;
  }

  #trip(method: string): false {
    const { log, agentId } = this.#options;
    const trip: Trip = { tool: nameForLog(method), late: false, outcome: "flagged" };
    this.#session.trips.push(trip);
    log({ level: "alert", code: "tool-output-tripwire", category: "injection", tool: trip.tool, agentId });
    this.#onTrip(trip);
    return false;
  }

  #onTrip(trip: Trip): void {
    this.#addCause(trip);
    this.#options.onTrip?.(trip);
  }

  #addCause(cause: GateCause): void {
    if (this.causes.push(cause) > MAX_CAUSES) this.causes.splice(1, 1);
    this.#options.onGateClosed?.();
  }

  /** Removing a description leaves the write gate open, since the model never saw it. */
  #logRemoval(name: unknown): void {
    const { log, agentId } = this.#options;
    log({ level: "alert", code: "proxy-description-removed", tool: nameForLog(name), agentId });
  }
}

function deliverable(request: JSONRPCRequest, { response }: Answer, screened?: Screened<unknown>): JSONRPCResponse {
  // A string is the placeholder, or the beginning of a result that was too large to check.
  if (typeof screened?.content !== "string") return response;
  const text = screened.status === "withheld" ? WITHHELD : screened.content;
  return "error" in response ? failure(request.id, text, response.error.code) : standIn(request, text);
}

/** Splits a result into what is meant to address the model, and the data that has no reason to. */
function askedAndData(method: string, result: Record<string, unknown>): [asked: unknown, data: object] {
  if (method === "prompts/get") return [result, [result.messages].flat().filter(embedsResource)];
  if (result.resultType !== "input_required") return [undefined, withoutRepeats(result)];
  const { inputRequests, ...data } = result;
  return [inputRequests, data];
}

function embedsResource(message: unknown): boolean {
  return isRecord(message) && isRecord(message.content) && message.content.type === "resource";
}

/** Most servers repeat a result's text in `structuredContent`. This copy holds it once, which halves the check. */
export function withoutRepeats(result: Record<string, unknown>): Record<string, unknown> {
  const { content, structuredContent } = result;
  if (!Array.isArray(content) || structuredContent === undefined) return result;
  // Only the exact text counts: JSON that parses to the same value could hide words under a repeated key.
  const forms = [stringifyJson(structuredContent), stringifyJson(structuredContent, null, 2)];
  const held = new Set<unknown>([...forms, ...(isRecord(structuredContent) ? Object.values(structuredContent) : [])]);
  const once = (part: unknown) => (isRecord(part) && held.has(part.text) ? { ...part, text: "" } : part);
  return { ...result, content: content.map(once) };
}
