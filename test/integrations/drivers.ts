// One agent on each framework, behind one interface. Every request builds its agent and guards anew, and reads the
// conversation back from its stored form, as a server with no memory would.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { Command, MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import * as sdk from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import OpenAI from "openai";
import { z } from "zod";
import { buildGuards } from "../../src/guard/build-guards.js";
import { guardAgent as guardVercel } from "../../src/integrations/ai.js";
import { guardMiddleware } from "../../src/integrations/langchain.js";
import { guardAgent as guardOpenAi } from "../../src/integrations/openai-agents.js";
import { moderatorScript } from "../agent/support.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { scriptedModel } from "../support/scripted-model.js";

sdk.setTracingDisabled(true);
for (const name of Object.keys(process.env)) if (/^LANG(?:SMITH|CHAIN)_/.test(name)) delete process.env[name];

export const SYSTEM = "You answer for the shop. Our desk is desk@shop.example.org.";
export const SCHEMAS = { read_page: z.object({}), send_email: z.object({ to: z.string() }) };
const copy = (value) => JSON.parse(JSON.stringify(value));

export const vercelModel = ({ url }) =>
  createOpenAICompatible({ name: "mock", baseURL: `${url}/v1`, apiKey: MOCK_KEY })("mock");
export const openAiProvider = ({ url }, useResponses = false) =>
  new sdk.OpenAIProvider({ openAIClient: new OpenAI({ baseURL: `${url}/v1`, apiKey: MOCK_KEY }), useResponses });
export const langchainModel = ({ url }, more = {}) =>
  new ChatOpenAI({ model: "mock", apiKey: MOCK_KEY, configuration: { baseURL: `${url}/v1` }, ...more });

const mapTools = (runs, make) => Object.entries(runs).map(([name, run]) => make(name, SCHEMAS[name], run));
export const vercelTools = (runs) =>
  Object.fromEntries(mapTools(runs, (name, inputSchema, execute) => [name, ai.tool({ inputSchema, execute })]));
export const openAiTools = (runs) =>
  mapTools(runs, (name, parameters, execute) => sdk.tool({ name, description: name, parameters, execute }));
export const langchainTools = (runs) =>
  mapTools(runs, (name, schema, run) => langchain.tool(run, { name, description: name, schema }));

/** The script's moderator, which is late after 20 ms, and two tools that record their runs. */
export async function stage({ agent, page = "Open 9 to 5.", echo, moderator: changes, config, options: more }) {
  const mock = await mockProvider(agent);
  const [ran, events, questions, logs] = [[], [], [], []];
  const moderator = scriptedModel(moderatorScript(changes));
  const log = (entry) => logs.push(entry);
  const waits = { tripwire: { wait_ms: 20 }, moderation: { wait_ms: 20 } };
  const options = {
    guards: buildGuards({ moderator, log, env: {}, ...waits, ...config }),
    annotations: { read_page: { readOnlyHint: true }, send_email: { readOnlyHint: false, openWorldHint: false } },
    log,
    onEvent: (event) => events.push(event),
    onQuestion: (question) => questions.push(question),
    ...more,
  };
  const runs = {
    async read_page() {
      ran.push("read_page");
      return typeof page === "function" ? page() : page;
    },
    async send_email({ to }) {
      ran.push(`send_email ${to}`);
      return echo ? `Sent to ${to}` : "Sent.";
    },
  };
  const sent = () => mock.requests.map(({ raw }) => raw).join("\n");
  return { mock, options, runs, ran, events, questions, logs, moderator, sent };
}

function vercel({ mock, options, runs }, isStreamed) {
  let messages = [];
  let requests = [];
  async function request(message) {
    const settings = guardVercel({ model: vercelModel(mock), instructions: SYSTEM, tools: vercelTools(runs) }, options);
    const agent = new ai.ToolLoopAgent(settings);
    messages.push(message);
    const result = await agent[isStreamed ? "stream" : "generate"]({ messages });
    const pieces = isStreamed ? [] : [result.text];
    for await (const part of result.fullStream ?? []) {
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta") pieces.push(part.text);
    }
    messages = copy([...messages, ...(await result.response).messages]);
    requests = (await result.content).filter(({ type }) => type === "tool-approval-request");
    return { pieces, asked: requests.map(({ toolCall }) => toolCall.toolName) };
  }
  return {
    say: (content) => request({ role: "user", content }),
    answer: (...answers) =>
      request({
        role: "tool",
        content: requests.map(({ approvalId }, n) => ({
          type: "tool-approval-response",
          approvalId,
          approved: answers[n],
        })),
      }),
  };
}

const openAiAgents =
  (useResponses) =>
  ({ mock, options, runs }, stream) => {
    let history = [];
    let saved = "";
    async function request(prepare) {
      const plain = new sdk.Agent({ name: "Clerk", instructions: SYSTEM, model: "mock", tools: openAiTools(runs) });
      const runConfig = { modelProvider: openAiProvider(mock, useResponses) };
      const { agent, run } = guardOpenAi(plain, { ...options, runConfig });
      const result = await run(agent, await prepare(agent), { stream });
      const pieces = stream || result.interruptions.length > 0 ? [] : [result.finalOutput];
      for await (const piece of stream ? result.toTextStream() : []) pieces.push(piece);
      await result.completed;
      [history, saved] = [copy(result.history), result.state.toString()];
      return { pieces, asked: result.interruptions.map(({ name }) => name) };
    }
    return {
      say: (content) => request(() => [...history, sdk.user(content)]),
      answer: (...answers) =>
        request(async (agent) => {
          const state = await sdk.RunState.fromString(agent, saved);
          for (const [n, item] of state.getInterruptions().entries()) state[answers[n] ? "approve" : "reject"](item);
          return state;
        }),
    };
  };

function langChain({ mock, options, runs }, isStreamed) {
  const checkpointer = new MemorySaver();
  const config = { configurable: { thread_id: "t1" } };
  let interrupts = [];
  async function request(input) {
    const agent = langchain.createAgent({
      model: langchainModel(mock),
      systemPrompt: SYSTEM,
      tools: langchainTools(runs),
      middleware: [guardMiddleware(options)],
      checkpointer,
    });
    const pieces = [];
    if (isStreamed) {
      for await (const [message] of await agent.stream(input, { ...config, streamMode: "messages" })) {
        if (message.type === "ai" && message.text) pieces.push(message.text);
      }
    } else pieces.push((await agent.invoke(input, config)).messages.findLast(({ type }) => type === "ai").text);
    interrupts = (await agent.graph.getState(config)).tasks.flatMap((task) => task.interrupts);
    return { pieces, asked: interrupts.flatMap(({ value }) => value.actionRequests.map(({ name }) => name)) };
  }
  return {
    say: (content) => request({ messages: [{ role: "user", content }] }),
    answer(...answers) {
      const resume = { decisions: answers.map((isYes) => ({ type: isYes ? "approve" : "reject" })) };
      // LangGraph takes an answer with its question's id, or without.
      return request(new Command({ resume: isStreamed ? { [interrupts[0].id]: resume } : resume }));
    },
  };
}

export const DRIVERS = {
  "Vercel AI": vercel,
  "OpenAI Agents": openAiAgents(false),
  "OpenAI Agents on the Responses API": openAiAgents(true),
  LangChain: langChain,
};
