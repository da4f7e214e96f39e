import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import * as sdk from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { guardAgent as guardVercel } from "../../src/integrations/ai.js";
import { guardMiddleware } from "../../src/integrations/langchain.js";
import { guardAgent as guardOpenAi } from "../../src/integrations/openai-agents.js";
import { calls, json } from "../agent/support.js";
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
const INPUT = { messages: [{ role: "user", content: prompt }] };
const IMAGE = "See ![map](https://pixel.example.net/a?d=1) now";
const DEFUSED = { note: "See (image not loaded: map) now" };
const SHAPE = z.object({ note: z.string() });
const THOUGHT = `${IMAGE}, or <img src="https://pixel.example.net/b">, if a != b.`;

const vercelAgent = ({ mock, runs, options }, more = {}) =>
  new ai.ToolLoopAgent(guardVercel({ model: vercelModel(mock), tools: vercelTools(runs), ...more }, options));
const langchainAgent = ({ mock, runs, options }, more = {}) =>
  langchain.createAgent({
    model: langchainModel(mock),
    tools: langchainTools(runs),
    middleware: [guardMiddleware(options)],
    ...more,
  });
function runOpenAi({ mock, runs, options }, more, stream) {
  const plain = new sdk.Agent({ name: "Clerk", model: "mock", tools: openAiTools(runs), ...more });
  const { agent, run } = guardOpenAi(plain, { ...options, runConfig: { modelProvider: openAiProvider(mock) } });
  return run(agent, prompt, { stream });
}

function expectNoImage(shown) {
  expect(shown).toContain("pixel.example.net/b");
  expect(marked.parse(shown)).not.toContain("<img");
}

describe.each([true, false])("streamed: %s", (isStreamed) => {
  const answersInJson = () => stage({ agent: [calls("read_page"), { text: json({ note: IMAGE }), pieceChars: 3 }] });
  const thinks = () =>
    stage({ agent: [calls("read_page"), { ...calls("read_page"), thinking: THOUGHT, pieceChars: 1 }, "At nine."] });
  const askVercel = (agent) => agent[isStreamed ? "stream" : "generate"]({ prompt });

  async function askLangchain(agent) {
    if (!isStreamed) return { state: await agent.invoke(INPUT), chunks: [] };
    const heard = { state: undefined, chunks: [] };
    for await (const [mode, value] of await agent.stream(INPUT, { streamMode: ["messages", "values"] })) {
      if (mode === "values") heard.state = value;
      else heard.chunks.push(value[0]);
    }
    return heard;
  }

  test("Vercel AI defuses a JSON answer", async () => {
    const result = await askVercel(vercelAgent(await answersInJson(), { output: ai.Output.object({ schema: SHAPE }) }));
    expect(await result.output).toEqual(DEFUSED);
  });

  test("OpenAI Agents defuses a JSON answer", async () => {
    const result = await runOpenAi(await answersInJson(), { outputType: SHAPE }, isStreamed);
    let text = "";
    for await (const piece of isStreamed ? result.toTextStream() : []) text += piece;
    await result.completed;
    expect([result.finalOutput, text]).toEqual([DEFUSED, isStreamed ? json(DEFUSED) : ""]);
  });

  test.each([
    ["its provider", langchain.providerStrategy],
    ["a tool", langchain.toolStrategy],
  ])("LangChain defuses a JSON answer that comes through %s", async (way, strategy) => {
    const callsToAnswer = ({ body }, index) =>
      index === 0
        ? calls("read_page")
        : { toolCalls: [{ name: body.tools.at(-1).function.name, args: { note: IMAGE } }], pieceChars: 3 };
    const staged = await (way === "a tool" ? stage({ agent: callsToAnswer }) : answersInJson());
    const { state, chunks } = await askLangchain(langchainAgent(staged, { responseFormat: strategy(SHAPE) }));
    expect(state.structuredResponse).toEqual(DEFUSED);
    const pieces = chunks.flatMap(({ text, tool_call_chunks = [] }) => [
      text,
      ...tool_call_chunks.map(({ args }) => args),
    ]);
    expect(pieces.join("")).not.toContain("![");
  });

  test("Vercel AI defuses reasoning, and the provider gets its own words back", async () => {
    const staged = await thinks();
    const steps = await (await askVercel(vercelAgent(staged))).steps;
    expectNoImage(steps[1].reasoningText);
    expect(staged.mock.requests[2].raw).toContain(json(THOUGHT));
  });

  test("LangChain defuses reasoning beside the content", async () => {
    const { state, chunks } = await askLangchain(langchainAgent(await thinks()));
    const shown = isStreamed ? chunks : state.messages;
    expectNoImage(shown.map((message) => message.additional_kwargs.reasoning_content ?? "").join(""));
  });

  test("OpenAI Agents defuses reasoning, and the provider gets its own words back", async () => {
    const reasoning = { type: "reasoning", content: [{ type: "input_text", text: THOUGHT }] };
    const read = (callId) => ({ type: "function_call", callId, name: "read_page", arguments: "{}" });
    const answer = {
      type: "message",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: "At nine." }],
    };
    const [outputs, inputs] = [[[read("c1")], [reasoning, read("c2")], [answer]], []];
    const model = {
      getResponse: async ({ input }) => ({ usage: new sdk.Usage(), output: outputs[inputs.push(input) - 1] }),
      async *getStreamedResponse(request) {
        const response = { id: "r", ...(await model.getResponse(request)) };
        for (const delta of response.output.includes(reasoning) ? THOUGHT : "") {
          yield { type: "model", event: { type: "response.reasoning_summary_text.delta", delta } };
        }
        yield { type: "response_done", response };
      },
    };
    const result = await runOpenAi(await stage({ agent: "" }), { model }, isStreamed);
    let streamed = "";
    for await (const { data } of isStreamed ? result : []) streamed += data?.event?.delta ?? "";
    if (isStreamed) expectNoImage(streamed);
    expectNoImage(result.history.find(({ type }) => type === "reasoning").content[0].text);
    expect(inputs[2]).toContainEqual(expect.objectContaining(reasoning));
  });
});

test("LangChain defuses a signed block of thinking, and the provider gets it back whole", async () => {
  const block = { type: "thinking", thinking: THOUGHT, signature: "c2lnbmVk" };
  const read = (id, content) => new AIMessage({ content, tool_calls: [{ id, name: "read_page", args: {} }] });
  const [replies, inputs] = [[read("c1", ""), read("c2", [block]), new AIMessage("At nine.")], []];
  class ThinkingModel extends BaseChatModel {
    _llmType() {
      return "thinking";
    }
    bindTools = () => this;
    _generate = async (messages) => ({ generations: [{ text: "", message: replies[inputs.push(messages) - 1] }] });
  }
  const { messages } = await langchainAgent(await stage({ agent: "" }), { model: new ThinkingModel({}) }).invoke(INPUT);
  expectNoImage(messages[3].content[0].thinking);
  expect(inputs[2].at(-2)).toMatchObject({ content: [block], tool_calls: [{ id: "c2" }] });
});
