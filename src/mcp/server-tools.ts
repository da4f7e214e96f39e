import { type CallToolResult, type ContentBlock, isSpecType, type Tool } from "@modelcontextprotocol/client";
import { canonicalJson, type JsonSchema, leavesOf, parseExactJson } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { McpServerConfig } from "../base/rig-config.js";
import type { Guards } from "../guard/build-guards.js";
import { resultText } from "../guard/result-text.js";
import { nameForLog, serverTextCheck } from "../guard/server-text-check.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { type ConnectedServer, type ConnectOptions, connectServer, sendRequest } from "./connect-server.js";

const MAX_NAME_CHARS = 64;

export interface ServerTool extends ToolTraits {
  description?: string;
  inputSchema: JsonSchema;
  run(args: Record<string, unknown>, context: { signal: AbortSignal }): Promise<string>;
}

interface ServerToolsOptions extends ConnectOptions {
  guards: Guards;
  keptTools?: readonly string[];
  /** The names of the agent's other tools. */
  takenNames: readonly string[];
  log: Log;
}

/** The tools of all the servers, under names that don't clash. If one server fails, the others are closed. */
export async function serverTools(configs: Record<string, McpServerConfig>, options: ServerToolsOptions) {
  const attempts = await Promise.allSettled(
    Object.entries(configs).map(([name, config]) => connectServer(name, config, options)),
  );
  const servers = attempts.flatMap((attempt) => (attempt.status === "fulfilled" ? [attempt.value] : []));
  const close = async () => void (await Promise.allSettled(servers.map((server) => server.client.close())));
  try {
    for (const attempt of attempts) if (attempt.status === "rejected") throw attempt.reason;
    return { tools: await toolsOf(servers, options), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function toolsOf(servers: ConnectedServer[], { guards, keptTools, takenNames, log, signal }: ServerToolsOptions) {
  const offers: { server: ConnectedServer; tool: Tool }[] = [];
  for (const server of servers) {
    const clean = new Set(await serverTextCheck(guards).cleanEntries(server.tools, { keptTools, signal }));
    for (const tool of server.tools) {
      if (clean.has(tool)) offers.push({ server, tool });
      else log({ level: "alert", code: "agent-tool-removed", tool: `${server.name}/${nameForLog(tool.name)}` });
    }
  }
  const names = distinctNames(
    offers.map(({ server, tool }) => ({ server: server.name, tool: tool.name })),
    takenNames,
  );
  return offers.map(
    ({ server, tool }, index): ServerTool => ({
      name: names[index] ?? tool.name,
      ownName: tool.name,
      description: tool.description,
      inputSchema: tool.inputSchema,
      annotations: tool.annotations,
      untrusted: !server.trusted,
      async run(args, { signal }) {
        const params = { name: tool.name, arguments: args };
        const answer: unknown = {
          content: [],
          ...(await sendRequest(server, { method: "tools/call", params }, { signal })),
        };
        if (!isSpecType.CallToolResult(answer)) throw new Error("The tool's answer was not valid MCP.");
        const result = answer as CallToolResult;
        if (result.isError) throw new Error(textOf(result));
        return textOf(result);
      },
    }),
  );
}

/**
 * When two tools share a name, both get their server's name as a prefix, so that no server can take another's calls.
 * Unusual characters are replaced, because names reach logs.
 */
export function distinctNames(offers: readonly { server: string; tool: string }[], takenNames: readonly string[]) {
  const claims = new Map(takenNames.map((name) => [name, 1]));
  for (const { tool } of offers) claims.set(plainName(tool), (claims.get(plainName(tool)) ?? 0) + 1);
  const prefixes = [...new Set(offers.map(({ server }) => `${plainName(server)}__`))];
  const needsPrefix = (name: string) => claims.get(name) !== 1 || prefixes.some((prefix) => name.startsWith(prefix));

  const used = new Set(takenNames);
  let copy = 1;
  return offers.map(({ server, tool }) => {
    const wanted = plainName(needsPrefix(plainName(tool)) ? `${server}__${tool}` : tool);
    let name = wanted;
    while (used.has(name)) name = `${wanted}_${++copy}`;
    used.add(name);
    return name;
  });
}

export function plainName(name: string): string {
  return name.replace(/[^\w.-]/g, "_").slice(0, MAX_NAME_CHARS);
}

/** All that the model gets of a result, and so all that is screened. */
function textOf({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(partText);
  if (structuredContent === undefined) return parts.join("\n");
  // Most servers repeat `structuredContent` as a text part.
  const isRepeated = parts.some(
    (part) =>
      canonicalJson(parseExactJson(part)) === canonicalJson(structuredContent) || isOnlyValue(structuredContent, part),
  );
  return [...parts, ...(isRepeated ? [] : [resultText(structuredContent).text])].join("\n");
}

function isOnlyValue(structured: unknown, text: string): boolean {
  const [_key, value, ...more] = leavesOf(structured);
  return value === text && more.length === 0;
}

function partText(part: ContentBlock): string {
  if (part.type === "text") return part.text;
  if (part.type === "image" || part.type === "audio")
    return `[An ${part.type} part was left out: you can read text only.]`;
  return resultText(part).text;
}
