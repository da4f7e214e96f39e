import type { JSONRPCRequest, JSONRPCResponse, JSONRPCResultResponse } from "@modelcontextprotocol/client";
import { digest } from "../base/digest.js";
import { fieldsOf, isRecord } from "../base/json.js";
import type { Log } from "../base/log.js";
import { nameForLog, type ServerTextCheck } from "../guard/server-text-check.js";
import type { Provenance } from "../session/provenance.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { isListMethod, LISTINGS } from "./connect-server.js";
import { failure } from "./messages.js";
import { plainName } from "./server-tools.js";
import { REMOVED } from "./stand-ins.js";

export interface DescriptionOptions {
  /** Tools that stay listed whatever their description says. */
  keptTools?: readonly string[];
  /** Whether a tool's server is trusted. Where there are several, also that server's name, and its name for the tool. */
  findServerTool?(tool: string): { isTrusted: boolean; server?: string; ownName?: string };
  agentId?: string;
  log: Log;
  signal?: AbortSignal;
}

interface Listeners {
  serverText: ServerTextCheck;
  provenance: Provenance;
  /** A listing was flagged after the client got it. */
  onLateFlag(method: string): void;
}

const HANDSHAKES = new Set(["initialize", "server/discover"]);

export function isDescription(method: string): boolean {
  return HANDSHAKES.has(method) || isListMethod(method);
}

/** Screens what a server says about itself in handshakes and listings, and remembers the tools that the client got. */
export class Descriptions {
  readonly #tools = new Map<unknown, Record<string, unknown>>();
  readonly #removed = new Set<unknown>();
  readonly #options: DescriptionOptions & Listeners;

  constructor(options: DescriptionOptions & Listeners) {
    this.#options = options;
  }

  async screen(request: JSONRPCRequest, response: JSONRPCResponse): Promise<JSONRPCResponse> {
    const { id, method } = request;
    if (!("result" in response)) {
      // Clients probe with these methods, and a moderator's outage must not close the write gate over a probe.
      return (await this.#keeps(response.error, method)) ? response : failure(id, REMOVED, response.error.code);
    }
    const key = isListMethod(method) ? LISTINGS[method].key : "instructions";
    const { [key]: described, ...rest } = response.result;
    if (!(await this.#keeps(rest, method))) return failure(id, REMOVED);
    if (described === undefined) return response;
    if (key === "instructions")
      return (await this.keepsInstructions(described)) ? response : { ...response, result: rest };
    if (Array.isArray(described)) return this.#screenEntries(response, method, key, described);
    return (await this.#keeps(described, method)) ? response : failure(id, REMOVED);
  }

  async keepsInstructions(instructions: unknown): Promise<boolean> {
    const { serverText, provenance } = this.#options;
    const passes = await serverText.passesAsInstructions(instructions);
    if (passes) provenance.addDescription("the server", instructions);
    else this.#logRemoval("instructions");
    return passes;
  }

  /** A server's list of tools has changed, so until the next listing none of its hints counts. */
  forgetHints(changed: unknown): void {
    for (const [name, { annotations: _hints, ...tool }] of this.#tools) {
      const { server = changed } = this.#options.findServerTool?.(String(name)) ?? {};
      if (changed === undefined || server === changed) this.#tools.set(name, tool);
    }
  }

  wasRemoved(name: unknown): boolean {
    return this.#removed.has(name);
  }

  definitionOf(name: unknown): Record<string, unknown> {
    return this.#tools.get(name) ?? {};
  }

  /**
   * `readOnlyHint` is believed from any server. A server gains nothing by lying here, because it could do the same work
   * without being called. A tool that was never listed has no hints, so it counts as one that writes.
   */
  traitsOf(given: unknown): ToolTraits {
    const name = String(given);
    const { isTrusted = false, ownName = name } = this.#options.findServerTool?.(name) ?? {};
    return {
      // The name goes to logs, and an approval is kept under it, so two unusual names must not become one.
      name: nameForLog(name) === name ? name : `${plainName(name)}-${digest(name).slice(0, 8)}`,
      ownName,
      annotations: fieldsOf(this.definitionOf(given).annotations),
      untrusted: !isTrusted,
    };
  }

  async #screenEntries(response: JSONRPCResultResponse, method: string, key: string, entries: unknown[]) {
    const { serverText, signal, provenance, onLateFlag } = this.#options;
    const areTools = key === "tools";
    const keptTools = areTools ? this.#options.keptTools : [];
    const passed = await serverText.cleanEntries(entries, { keptTools, signal, onLateFlag: () => onLateFlag(method) });
    const clean = new Set(passed);
    for (const entry of entries.filter((each) => !clean.has(each))) {
      this.#logRemoval(areTools ? fieldsOf(entry).name : method);
      if (areTools) this.#removed.add(fieldsOf(entry).name);
    }
    if (!areTools && passed.length > 0) provenance.addDescription(`the server's ${key}`, passed);
    for (const tool of areTools ? passed.filter(isRecord) : []) {
      this.#removed.delete(tool.name);
      this.#tools.set(tool.name, tool);
      const { name, untrusted } = this.traitsOf(tool.name);
      if (untrusted) provenance.addDescription(name, tool);
    }
    return { ...response, result: { ...response.result, [key]: passed } };
  }

  async #keeps(description: unknown, method: string): Promise<boolean> {
    const passes = await this.#options.serverText.passesAsNote(description);
    if (!passes) this.#logRemoval(method);
    return passes;
  }

  /** Removing a description leaves the write gate open, since the model never saw it. */
  #logRemoval(name: unknown): void {
    const { log, agentId } = this.#options;
    log({ level: "alert", code: "proxy-description-removed", tool: nameForLog(name), agentId });
  }
}
