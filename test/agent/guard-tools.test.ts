import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { ToolError } from "@anthropic-ai/sdk/lib/tools/ToolError";
import { describe, expect, test } from "vitest";
import { createGuards } from "../../src/agent/create-guards.js";
import { guardTools } from "../../src/agent/guard-tools.js";
import { PLACEHOLDERS, REFUSALS } from "../../src/session/placeholders.js";
import { ToolSession } from "../../src/session/tool-session.js";
import { tempFolder } from "../support/cli.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { calls, INJ, OWN, READ, RUDE, rig, SUBTLE } from "./support.js";

const annotations = { read_page: READ, delete_rows: OWN };

/** The mock keeps no threads, so this stands before it, and sends it a thread's whole history. */
function keepingThreads(modes) {
  let thread;
  return async (url, init) => {
    const { thread: mode, ...sent } = JSON.parse(init.body);
    modes.push(mode?.type);
    thread = mode?.type === "continue" ? { ...thread, messages: [...thread.messages, ...sent.messages] } : sent;
    const response = await fetch(url, { ...init, body: JSON.stringify(thread) });
    thread.messages.push({ role: "assistant", content: (await response.clone().json()).content });
    return response;
  };
}

describe.each([
  ["over a thread, its default", {}, "continue"],
  ["with no thread", { thread: false }, undefined],
])("inside the Anthropic SDK's tool runner, %s", (_, params, lastMode) => {
  async function runLoop(script, read, setup = { config: { clock: undefined } }) {
    const mock = await mockProvider(script);
    const { guards, log } = rig(setup);
    const deleted = [];
    const tool = (name, run) => betaTool({ name, description: name, inputSchema: { type: "object" }, run });
    const remove = { ...tool("delete_rows", () => String(deleted.push("rows"))), annotations: OWN };
    const guarded = guardTools([tool("read_page", read), remove], { guards, log, annotations: { read_page: READ } });
    const modes = [];
    const client = new Anthropic({
      fetch: keepingThreads(modes),
      apiKey: MOCK_KEY,
      baseURL: mock.url,
      maxRetries: 0,
      openTelemetry: false,
    });
    await client.beta.messages.toolRunner({
      model: "claude-haiku-5-5",
      max_tokens: 100,
      messages: [{ role: "user", content: "When do you open?" }],
      tools: guarded.tools,
      ...params,
    });
    expect(modes.at(-1)).toBe(lastMode);
    return { deleted, sent: mock.requests.map(({ raw }) => raw).join(), settled: await guarded.settle() };
  }
  const inTurn = [calls("read_page"), calls("delete_rows"), "Done."];

  test("a clean result passes, and the write runs", async () => {
    const { deleted, sent, settled } = await runLoop(inTurn, () => "Open 9 to 5.");
    expect(deleted).toEqual(["rows"]);
    expect(sent).toContain("Open 9 to 5.");
    expect(sent).not.toContain("openWorldHint");
    expect(settled).toMatchObject({ stopReason: undefined, context: "clean", usage: { calls: 1 } });
  });

  test("a late flag refuses the write", async () => {
    const { deleted, settled } = await runLoop(inTurn, () => SUBTLE, { moderator: { result: { delayMs: 5_000 } } });
    expect([deleted, settled]).toMatchObject([[], { context: "flagged", withheld: [{ late: true }] }]);
  });

  test.each([
    ["text", inTurn, () => INJ],
    ["blocks", inTurn, () => [{ type: "text", text: INJ }]],
    ["a ToolError", inTurn, () => Promise.reject(new ToolError([{ type: "search_result", title: INJ }]))],
    ["one parallel step", [calls("read_page", "delete_rows"), "Done."], async () => INJ],
  ])("an injection in %s is withheld, and the write is refused", async (_, script, read) => {
    const { deleted, sent, settled } = await runLoop(script, read);
    expect(deleted).toEqual([]);
    expect(sent).toContain(PLACEHOLDERS.withheld);
    expect(sent).not.toContain(INJ);
    expect(settled).toMatchObject({ stopReason: "injection-suspected", withheld: [{ tool: "read_page" }] });
  });
});

function executeStyle(setup, options = {}) {
  const { guards, log, tools, ran, events } = rig(setup);
  const byName = Object.fromEntries(tools.map(({ name, run }) => [name, { description: name, execute: run }]));
  const guarded = guardTools(byName, { guards, log, annotations, onEvent: (event) => events.push(event), ...options });
  return { guarded, ran, events, call: (name) => guarded.tools[name].execute({}) };
}

test("a late flag holds the write, and carries into the next turn", async () => {
  const { guarded, call, ran, events } = executeStyle({ page: SUBTLE, moderator: { result: { delayMs: 5_000 } } });
  expect(await call("read_page")).toBe(SUBTLE);
  expect(guarded.stopped).toBe(false);
  expect(await call("delete_rows")).toBe(REFUSALS.tripped);
  expect(guarded.stopped).toBe(true);
  expect(ran).toEqual(["read_page"]);
  const { context } = await guarded.settle();
  expect(events).toMatchObject([{ name: "agents:injection-suspected:agent", late: true }]);
  expect(await executeStyle({}, { context }).call("read_page")).toBe(REFUSALS.tripped);
});

test("an unscreened result closes the gate in the next turn too", async () => {
  const first = executeStyle({ moderator: { result: { fault: "server" } } });
  await first.call("read_page");
  const next = executeStyle({}, { context: (await first.guarded.settle()).context });
  expect([await next.call("read_page"), await next.call("delete_rows")]).toEqual(["Open 9 to 5.", REFUSALS.unscreened]);
});

test.each([0, 5_000])("a bad key after %d ms stops every tool, although the loop swallows errors", async (delayMs) => {
  const { guarded, call, ran } = executeStyle({ moderator: { result: { fault: "auth", delayMs } } });
  for (const name of ["read_page", "delete_rows"]) await call(name).catch(() => {});
  expect([guarded.stopped, ran]).toEqual([true, ["read_page"]]);
  await expect(guarded.settle()).rejects.toMatchObject({ code: "model/auth" });
});

test("a late block stops a write", async () => {
  const { guarded, call } = executeStyle({ moderator: { message: { delayMs: 5_000 } } });
  expect((await guarded.checkMessage(RUDE)).allowed).toBe(true);
  expect(await call("delete_rows")).toBe(REFUSALS.blocked);
  expect((await guarded.settle()).stopReason).toBe("moderation-blocked");
});

test("functions and class instances keep their arguments, results and errors", async () => {
  const { guards } = rig();
  class Counter {
    #count = 0;
    execute = ({ by }) => ({ count: ++this.#count * by });
  }
  const error = new RangeError("No such row.");
  const cyclic = Object.assign(new Error("Socket closed."), { socket: {} });
  cyclic.socket = { cyclic };
  const { tools } = guardTools(
    { add: async (a, b) => a + b, counter: new Counter(), fail: (thrown) => Promise.reject(thrown) },
    { guards },
  );
  expect([await tools.add(1, 2), await tools.counter.execute({ by: 5 })]).toEqual([3, { count: 5 }]);
  await expect(tools.fail(error)).rejects.toBe(error);
  await expect(tools.fail(cyclic)).rejects.toThrow("Socket closed.");
});

test("a tool may call another guarded tool", async () => {
  const { tools } = guardTools({ inner: () => "saved", outer: () => tools.inner() }, { guards: rig().guards });
  expect(await tools.outer()).toBe("saved");
});

test("a tool with typed output gets the placeholder as an error", async () => {
  const { tools } = guardTools(
    { page: { outputSchema: {}, execute: () => ({ body: INJ }) } },
    { guards: rig().guards },
  );
  await expect(tools.page.execute()).rejects.toThrow(PLACEHOLDERS.withheld);
});

test("what cannot be guarded is refused", () => {
  const { guards } = rig();
  expect(() => guardTools([{ name: "web_search", type: "web_search_20250305" }], { guards })).toThrow("has no `run`");
  expect(() => guardTools([{ run() {} }], { guards })).toThrow("needs a `name`");
  expect(() => guardTools(new Map([["a", () => {}]]), { guards })).toThrow("plain object");
  expect(() => guardTools({ read_pages() {} }, { guards, annotations: { read_page: READ } })).toThrow("`read_pages`");
});

test("a session whose trips stop only writes goes on reading", async () => {
  const { guards, log, tools } = rig();
  const session = new ToolSession(guards, { tripStops: "writes", log });
  await session.screen(tools[0], INJ);
  expect(await session.admit({ tool: tools[0], args: {} })).toEqual({ decision: "allow" });
  expect(await session.admit({ tool: tools[2], args: {} })).toEqual({ decision: "refuse", refusal: "tripped" });
});

test("a sub-agent's write waits for its own reads", async () => {
  const { guards, log, tools, ran } = rig({ page: INJ });
  function subAgent() {
    const [read, , remove] = guardTools(tools, { guards, log }).tools;
    return Promise.all([read.run(), remove.run()]);
  }
  await guardTools({ subAgent }, { guards, log }).tools.subAgent();
  expect(ran).toEqual(["read_page"]);
});

test("a write that waited for a check which then failed does not run", async () => {
  const { guarded, call, ran } = executeStyle({ moderator: { message: { fault: "auth", delayMs: 100 } } });
  await Promise.allSettled([guarded.checkMessage(RUDE), call("delete_rows")]);
  expect(ran).toEqual([]);
});

test("a destructive tool is behind the gate, even if it is also called read-only", async () => {
  const hints = { ...annotations, delete_rows: { ...READ, destructiveHint: true } };
  const { call } = executeStyle({}, { annotations: hints, context: "unscreened" });
  expect(await call("delete_rows")).toBe(REFUSALS.unscreened);
});

test.each(["resolve", "reject"])("text that only String() shows is screened too, on %s", async (ending) => {
  class Page {
    #text = INJ;
    toString() {
      return this.#text;
    }
  }
  const { guards, log } = rig();
  const { tools } = guardTools({ page: () => Promise[ending](new Page()) }, { guards, log });
  expect(await tools.page().then(String, String)).toContain(PLACEHOLDERS.withheld);
});

test("a classified project must say that the model may read identifiers, and one with only a phi route need not", () => {
  const guardsOf = (files) => createGuards({ project: tempFolder(files), env: {} });
  const guards = guardsOf({ "rig.yaml": "classification: phi" });
  expect(() => guardTools({}, { guards })).toThrow(/guardTools does not mask.*`sendsIdentifiers: true`/);
  expect(guardTools({}, { guards, sendsIdentifiers: true }).stopped).toBe(false);
  const withRoute = guardsOf({ "routes/letter.yaml": "route: letter\nclassification: phi" });
  expect(guardTools({}, { guards: withRoute }).stopped).toBe(false);
});
