import type {
  JSONRPCErrorResponse,
  JSONRPCNotification,
  JSONRPCRequest,
  JSONRPCResponse,
  JSONRPCResultResponse,
} from "@modelcontextprotocol/client";
import { isRecord } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Guards } from "../guard/build-guards.js";
import { ToolSession, type Trip } from "../session/tool-session.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { ListedTools } from "./listed-tools.js";
import { nameForLog, type ServerTextCheck } from "./server-text-check.js";
import { failure, PROXY_REFUSALS, REMOVED, standIn, WITHHELD } from "./stand-ins.js";

export interface ProxyGuardOptions {
  guards: Guards;
  serverText: ServerTextCheck;
  /** The server's `openWorldHint: false` exempts a tool's results. */
  trusted?: boolean;
  agentId?: string;
  log: Log;
  signal?: AbortSignal;
  onTrip?(trip: Trip): void;
}

/** Each listing, and the key that holds its entries. */
const LISTINGS = new Map([
  ["tools/list", "tools"],
  ["prompts/list", "prompts"],
  ["resources/list", "resources"],
  ["resources/templates/list", "resourceTemplates"],
]);
const HANDSHAKES = new Set(["initialize", "server/discover"]);
/** Frequent and short, so not worth a moderator model's call. Any other notification may carry a result. */
const CHATTER = /^notifications\/(?:progress|message|cancelled|resources\/updated|\w+\/list_changed)$/;

/** Decides what becomes of each message. Whatever it doesn't know is screened as a tool's result. */
export class ProxyGuard {
  readonly tools: ListedTools;
  readonly #session: ToolSession;
  readonly #options: ProxyGuardOptions;

  constructor(options: ProxyGuardOptions) {
    const { guards, agentId, log, signal, onTrip, trusted = false } = options;
    this.#options = options;
    this.tools = new ListedTools(trusted);
    this.#session = new ToolSession(guards, { tripStops: "writes", agentId, log, signal, onTrip });
  }

  /** The answer to a client's request that must not reach the server. */
  async refusalOf(request: JSONRPCRequest, signal: AbortSignal): Promise<JSONRPCResponse | undefined> {
    if (request.method !== "tools/call") return undefined;
    const name = request.params?.name;
    if (this.tools.wasRemoved(name)) return standIn(request, PROXY_REFUSALS.removed);
    const admission = await this.#session.admit({
      tool: this.tools.traitsOf(name),
      args: request.params?.arguments,
      signal,
    });
    return admission.decision === "refuse" ? standIn(request, PROXY_REFUSALS[admission.refusal]) : undefined;
  }

  /** What the client gets for the server's answer. `request` is absent for an error that names none. */
  async screenResponse(response: JSONRPCResponse, request: JSONRPCRequest | undefined): Promise<JSONRPCResponse> {
    if (!("result" in response)) return this.#screenError(response, request);
    if (!request) return failure(response.id, REMOVED);
    const listed = LISTINGS.get(request.method);
    if (listed) return this.#screenListing(response, request, listed);
    if (HANDSHAKES.has(request.method)) return this.#screenHandshake(response, request);

    const [asked, data] = askedAndData(request.method, response.result);
    if (asked !== undefined && !(await this.#passesAsRequest(request.method, asked))) return standIn(request, WITHHELD);
    if (Object.keys(data).length === 0) return response;
    const { content, status } = await this.#session.screen(this.#traitsOf(request), data);
    if (status === "withheld") return standIn(request, WITHHELD);
    // A string is the beginning of a result that was too large to check.
    return typeof content === "string" ? standIn(request, content) : response;
  }

  /** Whether a request from the server, such as for sampling or elicitation, may reach the client. */
  passesRequest({ method, params }: JSONRPCRequest): Promise<boolean> {
    return this.#passesAsRequest(method, { method, params });
  }

  async passesNotification({ method, params }: JSONRPCNotification): Promise<boolean> {
    if (method === "notifications/tools/list_changed") this.tools.forgetHints();
    if (!CHATTER.test(method)) return this.#passesWhole({ name: nameForLog(method) }, { method, params });
    return (await this.#options.serverText.passesAsNote(params ?? "")) || this.#trip(method);
  }

  async #screenError(response: JSONRPCErrorResponse, request: JSONRPCRequest | undefined): Promise<JSONRPCResponse> {
    const { id, error } = response;
    // Clients probe with these methods, and a moderator's outage must not close the write gate over a probe.
    if (request && (HANDSHAKES.has(request.method) || LISTINGS.has(request.method))) {
      return (await this.#keeps(error, request.method)) ? response : failure(id, REMOVED, error.code);
    }
    const traits = request ? this.#traitsOf(request) : { name: "error" };
    return (await this.#passesWhole(traits, error)) ? response : failure(id, WITHHELD, error.code);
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
    if (instructions === undefined) return response;
    // Losing them costs little, so they must pass both readings.
    const { passesAsNote, passesAsRequest } = this.#options.serverText;
    if ((await passesAsNote(instructions)) && (await passesAsRequest(instructions))) return response;
    this.#logRemoval("instructions");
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
  async #passesWhole(traits: ToolTraits, value: object): Promise<boolean> {
    return (await this.#session.screen(traits, value)).content === value;
  }

  #traitsOf({ method, params }: JSONRPCRequest): ToolTraits {
    return method === "tools/call" ? this.tools.traitsOf(params?.name) : { name: nameForLog(method) };
  }

  #trip(method: string): false {
    const { log, agentId, onTrip } = this.#options;
    const trip: Trip = { tool: nameForLog(method), late: false, outcome: "flagged" };
    this.#session.trips.push(trip);
    log({ level: "alert", code: "tool-output-tripwire", category: "injection", tool: trip.tool, agentId });
    onTrip?.(trip);
    return false;
  }

  /** A removal is no trip: the same text would come at every start, and no restart could open the gate again. */
  #logRemoval(name: unknown): void {
    const { log, agentId } = this.#options;
    log({ level: "alert", code: "proxy-description-removed", tool: nameForLog(name), agentId });
  }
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
  const forms = [JSON.stringify(structuredContent), JSON.stringify(structuredContent, null, 2)];
  const held = new Set<unknown>([...forms, ...(isRecord(structuredContent) ? Object.values(structuredContent) : [])]);
  const once = (part: unknown) => (isRecord(part) && held.has(part.text) ? { ...part, text: "" } : part);
  return { ...result, content: content.map(once) };
}
