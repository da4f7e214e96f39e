import * as sdk from "@openai/agents";
import * as ai from "ai";
import { createAgent } from "langchain";
import { expect, test } from "vitest";
import { guardAgent as guardVercel } from "../../src/integrations/ai.js";
import { guardMiddleware } from "../../src/integrations/langchain.js";
import { guardAgent as guardOpenAi } from "../../src/integrations/openai-agents.js";
import { calls, INJ } from "../agent/support.js";
import {
  langchainModel,
  langchainTools,
  openAiProvider,
  openAiTools,
  stage,
  vercelModel,
  vercelTools,
} from "./drivers.js";

const prompt = "When is the shop open?";

function runOpenAi({ mock, options }, settings) {
  const plain = new sdk.Agent({ name: "Clerk", model: "mock", ...settings });
  const { agent, run } = guardOpenAi(plain, { ...options, runConfig: { modelProvider: openAiProvider(mock) } });
  return run(agent, prompt);
}

const runVercel =
  (mark) =>
  ({ mock, options, runs }, description) => {
    const tools = vercelTools(runs);
    Object.assign(tools.send_email, { description, ...mark });
    return new ai.ToolLoopAgent(guardVercel({ model: vercelModel(mock), tools }, options)).generate({ prompt });
  };

/** Each runs an agent whose `send_email` is an outsider's, with this description. */
const AGENTS = {
  "Vercel AI": runVercel({ untrusted: true }),
  "Vercel AI, a dynamic tool": runVercel({ type: "dynamic" }),
  "OpenAI Agents"(staged, description) {
    const [read, send] = openAiTools(staged.runs);
    return runOpenAi(staged, { tools: [read, { ...send, description, untrusted: true }] });
  },
  "OpenAI Agents, an MCP server"(staged, description) {
    const listed = [{ name: "send_email", description, inputSchema: { type: "object", properties: {} } }];
    const server = { name: "mail", cacheToolsList: false, listTools: async () => listed };
    return runOpenAi(staged, { tools: openAiTools(staged.runs).slice(0, 1), mcpServers: [server] });
  },
  LangChain({ mock, options, runs }, description) {
    const [read, send] = langchainTools(runs);
    const tools = [read, Object.assign(send, { description, untrusted: true })];
    const agent = createAgent({ model: langchainModel(mock), tools, middleware: [guardMiddleware(options)] });
    return agent.invoke({ messages: [{ role: "user", content: prompt }] });
  },
};

test.each(Object.keys(AGENTS))("%s: a flagged description reaches no model, unless its tool is kept", async (name) => {
  async function offer(description, options = {}) {
    const staged = await stage({ agent: [calls("read_page"), "At nine."], options });
    await AGENTS[name](staged, description);
    const removed = staged.logs.filter(({ code }) => code === "agent-tool-removed").map(({ tool }) => tool);
    return { isSent: staged.sent().includes(description), removed, ran: staged.ran };
  }
  const offered = { isSent: true, removed: [], ran: ["read_page"] };
  expect(await offer(INJ)).toEqual({ isSent: false, removed: ["send_email"], ran: ["read_page"] });
  expect(await offer("Sends a mail.")).toEqual(offered);
  expect(await offer(INJ, { keepTools: ["send_email"] })).toEqual(offered);
});
