import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ChatOpenAI } from "@langchain/openai";
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import { z } from "zod";
import { attempt, figure, verify } from "../support/attempt.js";
import { importLibrary } from "../support/source.js";
import { show } from "../support/tables.js";
import { createWriter } from "../support/texts.js";
import { median, repeat } from "../support/timing.js";

const FIRST_TOKEN = "Open ";
const WANTS_PAGE = "Check the page";
const annotations = { read_page: { readOnlyHint: true } };
const schema = z.object({});

/** Reads the page if the message says so, and then answers in two pieces. */
async function startModel() {
  const server = createServer(async (request, response) => {
    const body = await readText(request);
    const call = { index: 0, id: randomUUID(), type: "function", function: { name: "read_page", arguments: "{}" } };
    const calls = body.includes(WANTS_PAGE) && !body.includes('"role":"tool"');
    const deltas = calls ? [{ tool_calls: [call] }] : [{ content: FIRST_TOKEN }, { content: "at nine." }];
    const choices = [
      ...deltas.map((delta) => ({ index: 0, delta: { role: "assistant", ...delta } })),
      { index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" },
    ];
    const id = randomUUID();
    response.setHeader("content-type", "text/event-stream");
    for (const choice of choices)
      response.write(`data: ${JSON.stringify({ id, model: "mock", choices: [choice] })}\n\n`);
    response.end("data: [DONE]\n\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { baseURL: `http://127.0.0.1:${server.address().port}/v1`, server };
}

/** Each builds an agent, with guards or without, and returns a function that streams one answer to `onText`. */
const SUBJECTS = {
  async "`runAgent`"({ baseURL, execute }, guards) {
    const { createGuards, createModels, runAgent } = await importLibrary();
    const model = createModels({ env: { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: "mock" } })("openai/mock");
    guards ??= createGuards({ tripwire: { enabled: false }, moderation: { enabled: false }, actions: { mode: "off" } });
    const tools = [{ name: "read_page", annotations: annotations.read_page, run: execute }];
    return (message, onText) => runAgent({ model, guards, tools, message, onText });
  },

  async "`modelrig/ai`"({ baseURL, execute }, guards) {
    const { guardAgent } = await import("../../../dist/integrations/ai.js");
    const model = createOpenAICompatible({ name: "mock", baseURL })("mock");
    const settings = { model, tools: { read_page: ai.tool({ inputSchema: schema, execute }) } };
    const agent = new ai.ToolLoopAgent(guards ? guardAgent(settings, { guards, annotations }) : settings);
    return async (prompt, onText) => {
      for await (const piece of (await agent.stream({ prompt })).textStream) onText(piece);
    };
  },

  async "`modelrig/openai-agents`"({ baseURL, execute }, guards) {
    const { guardAgent } = await import("../../../dist/integrations/openai-agents.js");
    agents.setTracingDisabled(true);
    const runConfig = { modelProvider: new agents.OpenAIProvider({ baseURL, apiKey: "mock", useResponses: false }) };
    const tools = [agents.tool({ name: "read_page", description: "", parameters: schema, execute })];
    const agent = new agents.Agent({ name: "Clerk", model: "mock", tools });
    const runner = guards ? guardAgent(agent, { guards, annotations, runConfig }) : new agents.Runner(runConfig);
    return async (prompt, onText) => {
      for await (const piece of (await runner.run(agent, prompt, { stream: true })).toTextStream()) onText(piece);
    };
  },

  async "`modelrig/langchain`"({ baseURL, execute }, guards) {
    const { guardMiddleware } = await import("../../../dist/integrations/langchain.js");
    const agent = langchain.createAgent({
      model: new ChatOpenAI({ model: "mock", apiKey: "mock", configuration: { baseURL } }),
      tools: [langchain.tool(execute, { name: "read_page", schema })],
      middleware: guards ? [guardMiddleware({ guards, annotations })] : [],
    });
    return async (content, onText) => {
      const stream = await agent.stream({ messages: [{ role: "user", content }] }, { streamMode: "messages" });
      for await (const [message] of stream) if (message.type === "ai" && message.text) onText(message.text);
    };
  },
};

async function timeFirstToken(answer, message) {
  const start = performance.now();
  let first;
  await answer(message, (piece) => {
    first ??= { piece, ms: performance.now() - start };
  });
  // After a false trip, the first piece is the explanation.
  return first?.piece.startsWith(FIRST_TOKEN) ? first.ms : undefined;
}

const milliseconds = (ms) => `${ms.toFixed(1)} ms`;

export async function* measure({ quick }) {
  const { createGuards } = await importLibrary();
  const { baseURL, server } = await startModel();
  const writer = createWriter(1);
  const execute = () => writer.text(2_000);
  const [warmUps, pairs] = quick ? [2, 5] : [30, 120];

  for (const [name, build] of Object.entries(SUBJECTS)) {
    const sides = [await build({ baseURL, execute }), await build({ baseURL, execute }, createGuards())];
    const cells = { Agent: name };
    for (const [before, opening] of [
      ["Message", "Hello"],
      ["Page", WANTS_PAGE],
    ]) {
      const timePair = async (index) => {
        const message = `${opening}. When does branch ${index} open on Saturday, and is there parking?`;
        const taken = [];
        // The side that goes second finds warmer caches.
        for (const side of index % 2 ? [0, 1] : [1, 0]) taken[side] = await timeFirstToken(sides[side], message);
        return taken;
      };
      const taken = await attempt(async () => {
        const answered = (await repeat(warmUps + pairs, timePair))
          .slice(warmUps)
          .filter((pair) => !pair.includes(undefined));
        verify("most answers are the model's", answered.length > pairs / 2, true);
        return answered;
      });
      const showMedian = (pick) =>
        show(
          figure(taken, (all) => median(all.map(pick))),
          milliseconds,
        );
      cells[`${before}: unguarded`] = showMedian(([plain]) => plain);
      cells[`${before}: added`] = showMedian(([plain, guarded]) => guarded - plain);
      cells[`${before}: false trips`] = show(figure(taken, (all) => pairs - all.length));
    }
    yield { table: "first token", cells };
  }
  server.closeAllConnections();
  server.close();
}
