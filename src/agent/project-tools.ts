import { resolve } from "node:path";
import type { Log } from "../base/log.js";
import type { Guards } from "../guard/build-guards.js";
import type { Project } from "../project/load-project.js";
import type { AgentTool } from "./agent-tool.js";
import type { Conversation } from "./conversation.js";
import { readFileTool, readSkillTool } from "./file-tools.js";
import { readConversationTool } from "./read-conversation-tool.js";

interface ToolSources {
  guards: Guards;
  loadConversation(id: string): Conversation | undefined;
  keptTools?: readonly string[];
  log: Log;
  signal: AbortSignal;
}

/** The agent's own tools and its MCP servers' tools. The caller closes the servers. */
export async function openProjectTools({ dir, config }: Project, sources: ToolSources) {
  const { guards, loadConversation, keptTools, log, signal } = sources;
  // Paths count from the folder that holds the project, so that `--project` changes nothing about them.
  const root = resolve(dir, "..");
  const { agent: { files, skills } = {}, mcp_servers: servers } = config;
  const own: AgentTool[] = [
    ...(files === undefined ? [] : [readFileTool(resolve(root, files))]),
    ...(skills === undefined ? [] : [readSkillTool(resolve(root, skills))]),
    readConversationTool(loadConversation),
  ];
  if (!servers) return { tools: own, close: async () => {} };

  const { serverTools } = await import("../mcp/server-tools.js");
  const { tools, close } = await serverTools(servers, {
    guards,
    keptTools,
    takenNames: own.map(({ name }) => name),
    cwd: root,
    env: process.env,
    log,
    signal,
  });
  return { tools: [...own, ...tools], close };
}
