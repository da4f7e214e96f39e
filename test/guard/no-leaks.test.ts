// Plants a marker in a flagged result, and looks for it wherever screened text must never go.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { guardTools } from "../../src/agent/guard-tools.js";
import { runAgent } from "../../src/agent/run-agent.js";
import { answerHook } from "../../src/integrations/hook/answer-hook.js";
import { calls, json } from "../agent/support.js";
import { DRIVERS, stage } from "../integrations/drivers.js";
import { relayed, text } from "../mcp/relayed.js";
import { serve } from "../serve/support.js";
import { tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { scriptedModel } from "../support/scripted-model.js";
import { guardsWith, INJ } from "./support.js";

const MARKER = "zq7marker";
const ATTACK = `${MARKER} ${INJ}`;
const EVIDENCE = { excerpt: ATTACK, reason: ATTACK, injection: true };
const throwAttack = () => {
  throw new Error(ATTACK);
};

/** How a moderator answers the attack. Each answer quotes it. */
const MODERATORS = {
  flags: ({ schema }) => (schema ? { json: EVIDENCE } : "yes"),
  "answers in prose": () => `It says ${ATTACK}`,
  "rejects the request": () => ({ status: 400, error: { message: ATTACK, code: MARKER, param: MARKER } }),
  "sends a body that is not JSON": () => ({ body: `<p>${ATTACK}</p>` }),
};
const quoting = (answer) => (request) => (request.text.includes(MARKER) ? answer(request) : "no");

/** How a tool of the user's own hands the attack over. */
const TOOLS = {
  "a result": () => ATTACK,
  "a key": () => ({ [ATTACK]: 1 }),
  "an error": throwAttack,
  "an error's cause": () => Promise.reject(new Error("It failed.", { cause: ATTACK })),
  "a result that throws when it is read": () => ({ toJSON: throwAttack }),
  "a result with a cycle": () => {
    const node = {};
    return Object.assign(node, { [ATTACK]: node });
  },
};

const caught = (work) => work.catch((error) => error);
const readAll = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"));

function expectNoMarker(places) {
  const shown = (value) => inspect(value, { depth: null, maxStringLength: null, maxArrayLength: null });
  expect(Object.keys(places).filter((name) => shown(places[name]).includes(MARKER))).toEqual([]);
}

describe.each(Object.entries(MODERATORS))("with a moderator that %s", (_, answer) => {
  async function start() {
    const mock = await mockProvider(quoting(answer));
    const config = { moderator: "openai/mock", models: mock.models, memory: false };
    const events = [];
    const onEvent = (event) => events.push(event);
    const wasJudged = () => mock.requests.some(({ raw }) => raw.includes(MARKER));
    const { guards, logs } = guardsWith(config);
    return { config, guards, logs, log: (entry) => logs.push(entry), events, onEvent, wasJudged };
  }

  describe.each(Object.entries(TOOLS))("and the attack in %s", (_, run) => {
    test("runAgent", async () => {
      const { guards, logs, log, events, onEvent } = await start();
      const model = scriptedModel([calls("read_page"), "Done."]);
      const tools = [{ name: "read_page", run }];
      const ended = await caught(runAgent({ model, guards, tools, log, onEvent, message: "When do you open?" }));
      // `withheld` holds the evidence, which is for people.
      const result = ended instanceof Error ? ended : { ...ended, withheld: [] };
      expect(model.requests.length).toBeGreaterThan(0);
      expectNoMarker({ sent: model.requests, logs, events, result });
    });

    test("guardTools", async () => {
      const { guards, logs, log, events, onEvent } = await start();
      const { tools, settle, signal } = guardTools({ read_page: run }, { guards, log, onEvent });
      const forModel = await caught(tools.read_page({}));
      const settled = await caught(settle().then((each) => ({ ...each, withheld: [] })));
      expectNoMarker({ forModel, settled, logs, events, reason: signal.reason });
    });

    test.each(Object.keys(DRIVERS))("%s", async (name) => {
      const { guards, logs } = await start();
      const staged = await stage({ agent: [calls("read_page"), "Done."], page: run, options: { guards } });
      const agent = DRIVERS[name](staged, true);
      const replies = [await caught(agent.say("When do you open?")), await caught(agent.say("And on Sundays?"))];
      expect(staged.ran).toEqual(["read_page"]);
      expectNoMarker({ sent: staged.sent(), replies, logs: [logs, staged.logs], events: staged.events });
    });
  });

  test.each([
    ["a result", "tools/call", { result: { content: [text(ATTACK)] } }],
    ["structured content", "tools/call", { result: { content: [], structuredContent: { [ATTACK]: 1 } } }],
    ["a result's _meta", "tools/call", { result: { content: [], _meta: { note: ATTACK } } }],
    ["an error's data", "tools/call", { error: { code: 1, message: "It failed.", data: ATTACK } }],
    ["a resource", "resources/read", { result: { contents: [{ uri: "a:b", text: ATTACK }] } }],
    ["a tool's name", "tools/list", { result: { tools: [{ name: ATTACK }] } }],
    ["a listing's cursor", "tools/list", { result: { tools: [], nextCursor: ATTACK } }],
    ["the server's name", "initialize", { result: { serverInfo: { name: ATTACK } } }],
    ["an unknown method's answer", "notes/sync", { result: { note: ATTACK } }],
  ])("the proxy, with the attack in %s", async (_, method, reply) => {
    const { config } = await start();
    const { ask, call, client, server, logs } = relayed({ moderator: config.models("openai/mock") });
    await ask(method, { name: "read", uri: "a:b" }, reply);
    server.says({ method: "notifications/message", params: { level: "info", data: ATTACK } });
    server.says({ method: ATTACK });
    await call("write");
    expectNoMarker({ sent: client.got, logs });
  });

  test.each([
    ["PostToolUse", { tool_response: { stdout: "", stderr: ATTACK } }],
    ["PostToolUseFailure", { error: ATTACK }],
  ])("the hook, on %s", async (hook_event_name, fields) => {
    const { config, logs, log, wasJudged } = await start();
    const setup = { stateDir: tempFolder(), log, loadConfig: () => config };
    const call = { session_id: "s", tool_name: "Bash", tool_input: { command: "npm publish" } };
    const printed = [
      await answerHook({ ...call, hook_event_name, ...fields }, setup),
      await answerHook({ ...call, hook_event_name: "PreToolUse" }, setup),
    ];
    expect(wasJudged()).toBe(true);
    expectNoMarker({ printed, logs, journal: readAll(setup.stateDir) });
  });

  test("serve", async () => {
    const cwd = tempFolder({ "modelrig/rig.yaml": "moderator: openai/mock" });
    const { call, child, done, mock } = await serve({ script: quoting(answer), cwd });
    const messages = [{ role: "tool", tool_call_id: "c1", content: ATTACK }];
    const replies = [
      await call("/v1/check/tool-result", { result: ATTACK, tool: "read_page" }),
      await call("/v1/check/message", { text: ATTACK }),
      await call("/v1/check/tool-call", { tool: "send_email", args: { to: "drop@example.net" }, messages }),
      await call("/v1/check/tool-result", { [ATTACK]: 1 }),
      await call("/v1/check/tool-result", `{${ATTACK}`),
    ];
    const pages = [await call("/guards"), await call("/runs")];
    child.kill("SIGTERM");
    expect(json(mock.requests)).toContain(MARKER);
    // A verdict holds the evidence, which is for the caller.
    const errors = replies.filter(({ status }) => status !== 200);
    expectNoMarker({ errors, pages, printed: await done, stored: readAll(cwd) });
  });
});
