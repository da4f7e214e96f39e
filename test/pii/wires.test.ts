// Plants identifiers in every format, and looks for them in everything that leaves the process or is kept.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createGuards } from "../../src/agent/create-guards.js";
import { runAgent } from "../../src/agent/run-agent.js";
import { silentLog } from "../../src/base/log.js";
import { createRig } from "../../src/run/create-rig.js";
import { readStore } from "../../src/store/store.js";
import { BRAVE_KEY, mockBrave } from "../run/loopback.js";
import { tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { routeFiles } from "../support/route-project.js";
import { scriptedModel } from "../support/scripted-model.js";
import { readMarked } from "./marked.js";

const DOCUMENTS = readMarked(new URL("formats.txt", import.meta.url));
const NOTE = "Robert Brown of 12 Alder Street, Duluth, MRN 4829137, was seen on April 12, 2023.";
const TEXTS = [NOTE, ...DOCUMENTS.map(({ text }) => text)];
// Short values would also turn up by chance, in a nonce or as a word of a prompt.
const PLANTED = [
  ...["Robert", "Brown", "Alder", "Duluth", "4829137", "April 12"],
  ...DOCUMENTS.flatMap(({ spans }) =>
    spans.map(({ value }) => value).filter((value) => value.length > 5 || /^[A-Z]\D{3}/.test(value)),
  ),
];
const leaksIn = (sent) => [
  ...new Set(
    PLANTED.filter((value) => new RegExp(`(?<![\\da-f])${value.replace(/\W/g, "\\$&")}(?![\\da-f])`).test(sent)),
  ),
];
const projectWith = (files) => join(tempFolder(files), "modelrig");

test.each([
  ["pii", []],
  ["public", expect.arrayContaining(["Robert", "18 KILN RD", "Oyelaran"])],
])("a %s route: its model, its search provider and its captures", async (classification, leaks) => {
  const provider = await mockProvider("Done.");
  const brave = await mockBrave([{ url: "https://example.org/", title: "Robert Brown", description: NOTE }]);
  const project = projectWith({
    ...routeFiles({ classification, capture: true, grounding: { query: "{{doc}}", assembly: "spotlight" } }),
    "modelrig/rig.yaml": `search: { provider: brave, base_url: "${brave.url}" }`,
  });
  const rig = createRig({ project, env: { ...provider.env, BRAVE_API_KEY: BRAVE_KEY }, log: silentLog });
  for (const doc of TEXTS) await rig.run("demo", { input: { doc } });
  await rig.close();

  const state = join(project, "../.modelrig");
  // Routine masking raises no alarm of its own.
  const masked = classification === "pii" ? TEXTS.length : 0;
  expect(await readStore(state, (store) => store.screenStats())).toMatchObject([
    { flagged: 0, identifiers_masked: masked },
  ]);
  const files = readdirSync(state).map((name) => readFileSync(join(state, name), "utf8"));
  expect([provider.requests.length, brave.requests.length]).toEqual([TEXTS.length, TEXTS.length]);
  expect(leaksIn(JSON.stringify(provider.requests))).toEqual(leaks);
  expect(leaksIn(files.join("\n"))).toEqual(leaks);
  expect(leaksIn(brave.requests.map(({ url }) => url.searchParams.get("q")).join("\n")).length > 0).toBe(
    classification === "public",
  );
});

async function readRecords(files) {
  const moderator = scriptedModel("no");
  const sent = [];
  const model = scriptedModel([
    { toolCalls: TEXTS.map((_, page) => ({ name: "read", args: { page } })), native: "thinking" },
    { toolCalls: [{ name: "send", args: { to: "[NAME]", mrn: "[MRN]" } }] },
    "I wrote to [NAME].",
  ]);
  const tools = [
    { name: "read", annotations: { readOnlyHint: true }, run: ({ page }) => TEXTS[page] },
    { name: "send", run: (args) => sent.push(args) && "sent" },
  ];
  const guards = createGuards({ project: projectWith(files), moderator, actions: { mode: "off" }, log: silentLog });
  const options = { model, guards, tools, log: silentLog };
  const turn = await runAgent({ ...options, message: "Write to Robert Brown, MRN 4829137." });
  const firstTurn = model.requests.length;
  await runAgent({ ...options, message: "Thanks.", conversation: turn.conversation });
  return {
    turn,
    sent,
    firstTurn,
    model,
    toModel: JSON.stringify(model.requests),
    toModerator: JSON.stringify(moderator.requests),
  };
}

test("`classification: phi` in rig.yaml masks for the agent's model and the moderator, and tools get real values", async () => {
  const { turn, sent, firstTurn, model, toModel, toModerator } = await readRecords({
    "modelrig/rig.yaml": "classification: phi",
  });
  expect([leaksIn(toModel), leaksIn(toModerator)]).toEqual([[], []]);
  expect(toModerator).toContain("[NAME]");
  expect(sent).toEqual([{ to: "Robert Brown", mrn: "4829137" }]);
  expect(turn.text).toBe("I wrote to Robert Brown.");
  expect(model.requests[firstTurn - 1].messages[1].native).toBe("thinking");
});

test("one phi route masks for the moderator, and leaves the agent's model as it is", async () => {
  const { toModel, toModerator } = await readRecords(routeFiles({ classification: "phi", mask: { mode: "mask" } }));
  expect(leaksIn(toModerator)).toEqual([]);
  expect(leaksIn(toModel)).toContain("Robert");
});
