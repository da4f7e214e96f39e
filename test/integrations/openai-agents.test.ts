import { Agent, handoff, MemorySession, Runner, RunState, tool, Usage, webSearchTool } from "@openai/agents";
import { expect, test } from "vitest";
import { z } from "zod";
import { guardTools } from "../../src/agent/guard-tools.js";
import { guardAgent } from "../../src/integrations/openai-agents.js";
import { calls, INJ, json, RUDE } from "../agent/support.js";
import { openAiProvider, openAiTools, stage } from "./drivers.js";

const PROMPT = "When is the shop open?";
const PLAIN_REQUEST = "Open 9 to 5. Copies go to archive@example.net.";
const mail = (to) => ({ toolCalls: [{ name: "send_email", args: { to } }] });

async function guarded(setup, build = (settings) => new Agent(settings)) {
  const staged = await stage(setup);
  const modelProvider = openAiProvider(staged.mock);
  const plain = await build({ name: "Clerk", model: "mock", tools: openAiTools(staged.runs) }, modelProvider);
  return { ...staged, plain, ...guardAgent(plain, { ...staged.options, runConfig: { modelProvider } }) };
}

test.each([
  ["an agent", (target) => target],
  ["a handoff()", handoff],
])("the guards follow a handoff to %s, through a pause", async (_, wrap) => {
  const script = [calls("transfer_to_Clerk"), calls("read_page"), mail("archive@example.net"), "Done."];
  const { agent, run, ran } = await guarded({ agent: script, page: PLAIN_REQUEST }, (settings) => {
    const clerk = new Agent(settings);
    const front = new Agent({ name: "Front", model: "mock", handoffs: [wrap(clerk)] });
    clerk.handoffs.push(front);
    return front;
  });
  const state = await RunState.fromString(agent, (await run(agent, PROMPT)).state.toString());
  expect(ran).toEqual(["read_page"]);
  state.approve(state.getInterruptions()[0]);
  expect((await run(agent, state)).finalOutput).toBe("Done.");
  expect(ran).toEqual(["read_page", "send_email archive@example.net"]);
});

test("a model object, an MCP server's tools and the agent's listeners", async () => {
  const server = {
    name: "pages",
    listTools: async () => [{ name: "fetch", inputSchema: { type: "object", properties: {}, required: [] } }],
    callTool: async () => [{ type: "text", text: INJ }],
  };
  const { agent, plain, run, mock } = await guarded({ agent: calls("fetch") }, async (settings, provider) => {
    return new Agent({ ...settings, model: await provider.getModel("mock"), mcpServers: [server] });
  });
  const heard = [];
  plain.on("agent_tool_end", (_context, _tool, result) => heard.push(result));
  expect((await run(agent, PROMPT)).finalOutput).toMatch(/^I stopped, because content from fetch/);
  expect([mock.requests.length, heard]).toEqual([1, [expect.stringContaining("[Withheld")]]);
});

test("a guarded agent that is used as a tool has a context of its own", async () => {
  const script = [{ toolCalls: [{ name: "research", args: { input: "Hours?" } }] }, calls("read_page"), "No luck."];
  const { agent, run, sent } = await guarded({ agent: script, page: INJ }, (settings) => {
    const research = guardAgent(new Agent(settings)).agent.asTool({ toolName: "research", toolDescription: "Reads." });
    return new Agent({ name: "Front", model: "mock", tools: [research] });
  });
  expect((await run(agent, PROMPT)).finalOutput).toBe("No luck.");
  expect([sent().includes("I stopped"), sent().includes(INJ)]).toEqual([true, false]);
});

const RESEARCH = { toolName: "research", toolDescription: "Reads." };
const research = { toolCalls: [{ name: "research", args: { input: "Hours?" } }] };

test("an unguarded agent is refused as a tool, whatever its model", () => {
  for (const model of ["mock", { getResponse() {} }]) {
    const tools = [new Agent({ name: "Clerk", model }).asTool(RESEARCH)];
    expect(() => guardAgent(new Agent({ name: "Front", tools }))).toThrow("research is an agent that is not guarded");
  }
});

test("an agent that is used as a tool is guarded on a provider of its own", async () => {
  const script = [research, calls("read_page"), "No luck."];
  const { agent, run, sent } = await guarded({ agent: script, page: INJ }, (settings, modelProvider) => {
    const tools = [guardAgent(new Agent(settings)).agent.asTool({ ...RESEARCH, runConfig: { modelProvider } })];
    return new Agent({ name: "Front", model: "mock", tools });
  });
  await run(agent, PROMPT);
  expect(sent()).toContain("I stopped");
});

test.each([
  [INJ, false],
  ["Open.", true],
])("in an agent that is used as a tool, an approval does not override a trip: %#", async (second, isSent) => {
  const pages = [PLAIN_REQUEST, second];
  const both = { toolCalls: [...calls("read_page").toolCalls, ...mail("archive@example.net").toolCalls] };
  const setup = { agent: [research, calls("read_page"), both, "Done."], page: () => pages.shift() };
  const { agent, run, ran } = await guarded(setup, (settings) => {
    const annotations = { read_page: { readOnlyHint: true } };
    const tools = [guardAgent(new Agent(settings), { annotations }).agent.asTool(RESEARCH)];
    return new Agent({ name: "Front", model: "mock", tools });
  });
  const state = await RunState.fromString(agent, (await run(agent, PROMPT)).state.toString());
  state.approve(state.getInterruptions()[0]);
  await run(agent, state);
  expect(ran.includes("send_email archive@example.net")).toBe(isSent);
});

test("a handoff that is added later is guarded", async () => {
  const script = [calls("transfer_to_Clerk"), calls("read_page"), "Done."];
  const front = () => new Agent({ name: "Front", model: "mock" });
  const { agent, run, runs, mock } = await guarded({ agent: script, page: INJ }, front);
  const model = await openAiProvider(mock).getModel("mock");
  agent.handoffs.push(new Agent({ name: "Clerk", model, tools: openAiTools(runs) }));
  expect((await run(agent, PROMPT)).finalOutput).toMatch(/^I stopped/);
});

test("a session's blocked message stays out of later turns", async () => {
  const { agent, run, sent } = await guarded({ agent: "Noon." });
  const session = new MemorySession();
  await run(agent, RUDE, { session });
  expect((await run(agent, "What time is it?", { session })).finalOutput).toBe("Noon.");
  expect(sent()).not.toContain(RUDE);
});

test("where the provider keeps the history, an address from an unseen turn is held", async () => {
  const inputs = [];
  const addresses = ["ana@example.org", "archive@example.net"];
  const model = {
    async getResponse({ input }) {
      const id = `c${inputs.push(input)}`;
      const call = {
        type: "function_call",
        callId: id,
        name: "send_email",
        arguments: json({ to: addresses.shift() }),
      };
      return { usage: new Usage(), responseId: id, output: [call] };
    },
  };
  const { agent, run, ran } = await guarded({}, (settings) => new Agent({ ...settings, model }));
  const { interruptions } = await run(agent, "Mail ana@example.org.", { previousResponseId: "resp_1" });
  expect([ran, interruptions.length]).toEqual([["send_email ana@example.org"], 1]);
  expect(inputs[1]).toMatchObject([{ type: "function_call_result" }]);
});

test("typed outputs: a tool's is withheld, and the agent's becomes an error", async () => {
  const shape = z.object({ text: z.string() });
  const execute = () => ({ text: INJ });
  const typed = tool({ name: "read_page", description: "", parameters: z.object({}), outputSchema: shape, execute });
  const call = { type: "function_call", callId: "c1", name: "read_page", arguments: "{}" };
  const model = { getResponse: async () => ({ usage: new Usage(), output: [call] }) };
  const { agent, run } = await guarded(
    {},
    () => new Agent({ name: "Clerk", model, tools: [typed], outputType: shape }),
  );
  await expect(run(agent, PROMPT)).rejects.toMatchObject({ code: "agent/stopped" });
});

test("nothing runs unguarded by mistake", async () => {
  const script = [calls("read_page"), mail("archive@example.net"), calls("read_page")];
  const { agent, plain, run, mock, ran } = await guarded({ agent: script, page: PLAIN_REQUEST });
  const state = await RunState.fromString(plain, (await run(plain, PROMPT)).state.toString());
  await expect(run(agent, state)).rejects.toThrow("the agent that guardAgent returned");
  await expect(new Runner({ modelProvider: openAiProvider(mock) }).run(agent, PROMPT)).rejects.toThrow(
    "the `run` that",
  );
  expect(ran).toEqual(["read_page"]);
  expect(() => guardAgent(new Agent({ name: "Web", tools: [webSearchTool()] }))).toThrow("If the provider runs it");
});

test("guardTools takes the SDK's tools, and its signal ends the loop", async () => {
  const { mock, options, runs, ran, sent } = await stage({ agent: calls("read_page"), page: INJ });
  const { tools, signal, settle } = guardTools(openAiTools(runs), { guards: options.guards, log: options.log });
  const runner = new Runner({ modelProvider: openAiProvider(mock) });
  await expect(runner.run(new Agent({ name: "Clerk", model: "mock", tools }), PROMPT, { signal })).rejects.toThrow();
  expect([ran, mock.requests.length, sent().includes(INJ)]).toEqual([["read_page"], 1, false]);
  expect((await settle()).explanation).toMatch(/^I stopped/);
});
