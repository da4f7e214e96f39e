// Compiled under `strict` by types.test.ts, and never run.
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import { expectTypeOf } from "vitest";
import { z } from "zod";
import { guardTools } from "../../../src/agent/guard-tools.js";
import { guardAgent } from "../../../src/integrations/ai.js";
import { guardMiddleware } from "../../../src/integrations/langchain.js";
import { guardAgent as guardOpenAiAgent } from "../../../src/integrations/openai-agents.js";

type Page = { rows: number[] };
const schema = z.object({ url: z.string() });
const read = async (_: { url: string }): Promise<Page> => ({ rows: [1] });
const annotations = { read: { readOnlyHint: true } };

// In the adapter a notice is a tool error, so a result is always the tool's own.
const tools = { read: ai.tool({ inputSchema: schema, execute: read }) };
const settings = guardAgent({ model: "openai/gpt-5", tools, stopWhen: ai.stepCountIs(5) }, { annotations });
const generated = await ai.generateText({ ...settings, prompt: "" });
expectTypeOf(generated.staticToolResults[0]?.output).toEqualTypeOf<Page | undefined>();
const loop = new ai.ToolLoopAgent(
  guardAgent({
    model: "openai/gpt-5",
    tools,
    instructions: "",
    toolChoice: "auto",
    stopWhen: [ai.stepCountIs(5)],
    onStepFinish: ({ text }) => void text.length,
    output: ai.Output.object({ schema }),
  }),
);
expectTypeOf((await loop.generate({ prompt: "" })).output).toEqualTypeOf<{ url: string }>();
expectTypeOf((await loop.generate({ prompt: "" })).staticToolResults[0]?.output).toEqualTypeOf<Page | undefined>();

// guardTools may answer with text.
const wrapped = await ai.generateText({ model: "openai/gpt-5", tools: guardTools(tools).tools, prompt: "" });
expectTypeOf(wrapped.staticToolResults[0]?.output).toEqualTypeOf<Page | string | undefined>();
const plain = guardTools({ add: (a: number) => a + 1, page: { run: read } }).tools;
expectTypeOf(plain.add(1)).toEqualTypeOf<Promise<number | string>>();
expectTypeOf(plain.page.run({ url: "" })).toEqualTypeOf<Promise<Page | string>>();

const openAiTools = [agents.tool({ name: "read", description: "", parameters: schema, execute: read })];
const clerk = new agents.Agent({ name: "Clerk", tools: openAiTools, outputType: schema });
const { agent, run } = guardOpenAiAgent(clerk, { annotations, runConfig: { tracingDisabled: true } });
expectTypeOf((await run(agent, "")).finalOutput).toEqualTypeOf<{ url: string } | undefined>();
(await run(agent, await agents.RunState.fromString(agent, ""), { stream: true })).toTextStream();
new agents.Agent({ name: "Clerk", tools: guardTools(openAiTools).tools });

const langchainTool = langchain.tool(read, { name: "read", schema });
const graph = langchain.createAgent({
  model: "openai:gpt-5",
  tools: [langchainTool],
  responseFormat: schema,
  middleware: [guardMiddleware({ annotations })],
});
expectTypeOf((await graph.invoke({ messages: [] })).structuredResponse).toEqualTypeOf<{ url: string }>();
const { tools: langchainTools } = guardTools({ read: langchainTool });
langchain.createAgent({ model: "openai:gpt-5", tools: [langchainTools.read] });
// @ts-expect-error The result may be a notice, which has no rows.
(await langchainTools.read.invoke({ url: "" })).rows;
