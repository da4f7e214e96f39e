import { type Log, stderrLog } from "../base/log.js";
import type { Guards } from "../guard/build-guards.js";
import { nameForLog, serverTextCheck } from "../guard/server-text-check.js";
import { DEFAULT_AGENT_ID } from "./trip-notifier.js";

/** All that a model is told of a tool. */
interface Described {
  name: string;
  description?: unknown;
  inputSchema?: unknown;
}

/** The tools that a model may be offered. `describe` gives `false` for a tool that no outsider wrote. */
export type ToolScreen = <Tool>(
  tools: readonly Tool[],
  describe: (tool: Tool) => Described | false,
  signal?: AbortSignal,
) => Promise<Tool[]>;

/** Removes outsiders' tools whose descriptions are flagged, as the proxy does. The model never saw them, so nothing trips. */
export function toolScreen(
  guards: Guards,
  {
    keepTools,
    log = stderrLog,
    agentId = DEFAULT_AGENT_ID,
  }: { keepTools?: readonly string[]; log?: Log; agentId?: string },
): ToolScreen {
  const logged = new Set<string>();
  return async (tools, describe, signal) => {
    const descriptions = tools.map(describe);
    const outsiders = descriptions.filter((each) => each !== false);
    if (outsiders.length === 0) return [...tools];
    const clean = new Set(await serverTextCheck(guards).cleanEntries(outsiders, { keptTools: keepTools, signal }));
    for (const { name } of outsiders.filter((each) => !clean.has(each))) {
      if (!logged.has(name)) log({ level: "alert", code: "agent-tool-removed", tool: nameForLog(name), agentId });
      logged.add(name);
    }
    return tools.filter((_, index) => !descriptions[index] || clean.has(descriptions[index] as Described));
  };
}
