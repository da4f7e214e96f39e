import { expect, test } from "vitest";
import { createGuards } from "../../src/agent/create-guards.js";
import { guardTools } from "../../src/agent/guard-tools.js";
import { tempFolder } from "../support/cli.js";
import { OWN, rig } from "./support.js";

const tool = { name: "page", annotations: OWN, run() {} };

test.each([
  [{ moderator: "openai/mock" }, "createGuards({ moderator })"],
  [{ guards: { moderator: "openai/mock" } }, "what createGuards() returns"],
  [{ onevent() {} }, "`onEvent`"],
  [{ maxSteps: 1 }, "under `limits`"],
  [{ limits: { max_steps: 1 } }, "`maxSteps`"],
  [{ limits: { toolTimeoutMs: Infinity } }, "a whole number"],
  [{ message: undefined }, "`message` must be a string"],
  [{ mode: "unattended" }, "chat, task"],
  [{ caller: "mira" }, "{ id, trusted }"],
  [{ caller: { userId: "mira" } }, "no option `userId`"],
  [{ caller: { id: "mira", trusted: "false" } }, "true or false"],
  [{ webhook: "An order came." }, "{ payload, source }"],
  [{ webhook: { body: "An order came." } }, "no option `body`"],
  [{ tools: { page: tool } }, "a list of tools"],
  [{ tools: [{ run() {} }] }, "needs a `name`"],
  [{ tools: [{ ...tool, parameters: {} }] }, "`inputSchema`"],
  [{ tools: [{ ...tool, trusted: false }] }, "`untrusted: true`"],
  [{ tools: [{ ...tool, untrusted: "yes" }] }, "`untrusted: true`"],
  [{ tools: [{ ...tool, annotations: { ...OWN, untrusted: true } }] }, "`untrusted: true`"],
])("runAgent refuses %j before any call", async (options, remedy) => {
  const { turn, model, moderator } = rig();
  await expect(turn(options)).rejects.toThrow(remedy);
  expect([...model.requests, ...moderator.requests]).toEqual([]);
});

test.each([
  [{ model: "openai/mock" }, "createGuards({ moderator })"],
  [{ context: { context: "flagged" } }, "clean, unscreened, flagged"],
  [{ annotations: { page: { readOnly: true } } }, "`readOnlyHint`"],
  [{ annotations: { page: { untrusted: true } } }, "on the tool itself"],
])("guardTools refuses %j", (options, remedy) => {
  expect(() => guardTools([tool], options)).toThrow(remedy);
});

test("guardTools refuses a collection whose tools it would not find", () => {
  class Toolbox {
    page() {}
  }
  for (const tools of [new Toolbox(), Promise.resolve([tool]), () => {}, undefined]) {
    expect(() => guardTools(tools, { guards: rig().guards })).toThrow("a list or a plain object");
  }
});

test.each([
  ["openai/mock", "one object"],
  [{ tripwire: false }, "{ enabled: false }"],
  [{ tripwire: { enabled: 0 } }, "true or false"],
  [{ tripwire: { wait_ms: "5s" } }, "a whole number"],
  [{ tripwire: { except: ["no-such-rule"] } }, "no-such-rule"],
  [{ mask: ["scrub@v1"] }, "detectors"],
  [{ mask: { mode: "mask" } }, "`mode`"],
  [{ mask: { detectors: ["patterns@v1"] } }, "not a PII detector"],
  [{ providers: { openai: { baseURL: "http://127.0.0.1:1" } } }, "`base_url`"],
])("createGuards refuses %j", (options, remedy) => {
  expect(() => createGuards(options)).toThrow(remedy);
});

test("an option that is undefined leaves rig.yaml's value", () => {
  const project = tempFolder({ "rig.yaml": "tripwire: { wait_ms: 9000 }" });
  expect(createGuards({ project, tripwire: { wait_ms: undefined } }).about.tripwire.waitMs).toBe(9000);
});
