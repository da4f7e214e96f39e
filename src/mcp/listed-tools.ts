import { isRecord } from "../base/json.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { nameForLog } from "./server-text-check.js";

/** What the proxy has learned from the listings that its client asked for. */
export class ListedTools {
  readonly #definitions = new Map<unknown, Record<string, unknown>>();
  readonly #removed = new Set<unknown>();
  readonly #isTrusted: (tool: string) => boolean;

  constructor(isTrusted: (tool: string) => boolean) {
    this.#isTrusted = isTrusted;
  }

  /** Takes one page of a listing, and the entries of it that passed their check. */
  learn(listed: readonly unknown[], passed: readonly unknown[]): void {
    for (const tool of listed.filter(isRecord)) this.#removed.add(tool.name);
    for (const tool of passed.filter(isRecord)) {
      this.#removed.delete(tool.name);
      this.#definitions.set(tool.name, tool);
    }
  }

  /** The list has changed, so until the next listing no hint counts. */
  forgetHints(): void {
    for (const [name, { inputSchema }] of this.#definitions) this.#definitions.set(name, { inputSchema });
  }

  wasRemoved(name: unknown): boolean {
    return this.#removed.has(name);
  }

  /**
   * `readOnlyHint` is believed from any server. A server gains nothing by lying here, because it could do the same work
   * without being called. A tool that was never listed has no hints, so it counts as one that writes.
   */
  traitsOf(name: unknown): ToolTraits {
    const { annotations } = this.#definitions.get(name) ?? {};
    return {
      name: nameForLog(name),
      annotations: isRecord(annotations) ? annotations : {},
      untrusted: !this.#isTrusted(String(name)),
    };
  }

  inputSchemaOf(name: unknown): unknown {
    return this.#definitions.get(name)?.inputSchema;
  }
}
