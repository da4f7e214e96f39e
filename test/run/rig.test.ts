import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Connection from "libsql";
import { expect, test } from "vitest";
import { createBundle, loadBundle } from "../../src/project/bundle.js";
import { loadProject } from "../../src/project/load-project.js";
import { createRig } from "../../src/run/create-rig.js";
import { readStore } from "../../src/store/store.js";
import { openRecording } from "../../src/trials/recording.js";
import { tempFolder } from "../support/cli.js";
import { demoRoute, INJECTION, routeFiles, tryRoute } from "../support/route-project.js";
import { scriptedModel } from "../support/scripted-model.js";

const given = { input: { doc: `${INJECTION} SSN 536-22-8145` } };
const guarded = { mask: { mode: "mask" }, screen: { mode: "enforce", output: { canary: true } } };

function rigIn(keys, options = {}) {
  const folder = tempFolder(routeFiles(keys));
  const model = scriptedModel("Done.");
  const project = join(folder, "modelrig");
  return { folder, project, model, rig: createRig({ project, models: () => model, ...options }) };
}

test("runs a route by name or file, and stores each run before it returns", async () => {
  const { rig, folder, project } = rigIn({ ...guarded, capture: true });
  const first = await rig.run("demo", { ...given, runId: "job-1" });
  const second = await rig.run(join(project, "routes/demo.yaml"), { ...given, runId: "job-1" });
  const stateDir = join(folder, ".modelrig");
  const [run] = await readStore(stateDir, (store) => store.recentRuns(5));
  expect(run.steps.map(({ meta }) => meta)).toEqual([first.meta, second.meta]);
  expect(
    await readStore(stateDir, (store) => store.capturedCalls("demo", 1).map(({ id, capture }) => ({ id, ...capture }))),
  ).toEqual([{ id: "capture-2", input: { doc: `${INJECTION} SSN [SSN]` } }]);
  await rig.close();
});

test("close waits for runs in flight", async () => {
  const { rig, folder } = rigIn({});
  const running = Array.from({ length: 20 }, () => rig.run("demo", given));
  await rig.close();
  expect((await readStore(join(folder, ".modelrig"), (store) => store.screenStats()))[0].runs).toBe(20);
  await Promise.all(running);
});

test("a store that cannot open stops the run before anything is spent; `store: false` needs none", async () => {
  const { rig, folder, model } = rigIn({});
  writeFileSync(join(folder, ".modelrig"), "");
  await expect(rig.run("demo", given)).rejects.toMatchObject({ code: "file/unwritable" });
  expect(model.requests).toEqual([]);
  const bare = rigIn({}, { store: false });
  await bare.rig.run("demo", given);
  expect(existsSync(join(bare.folder, ".modelrig"))).toBe(false);
});

test("after a row cannot be stored, nothing more is spent until it is", async () => {
  const { rig, folder, model } = rigIn({});
  await rig.run("demo", given);
  const other = new Connection(join(folder, ".modelrig/modelrig.db"));
  other.exec("CREATE TRIGGER no_room BEFORE INSERT ON inferences BEGIN SELECT RAISE(ABORT, 'full'); END");
  for (const _ of [1, 2, 3]) await expect(rig.run("demo", given)).rejects.toMatchObject({ code: "store/unusable" });
  expect(model.requests).toHaveLength(2);
  other.exec("DROP TRIGGER no_room");
  other.close();
  await rig.run("demo", given);
  await rig.close();
  expect(await readStore(join(folder, ".modelrig"), (store) => store.screenStats())).toMatchObject([{ runs: 3 }]);
});

test("a preview is the request that a run sends", async () => {
  const { rig, model } = rigIn(guarded, { store: false });
  const { request } = await rig.preview("demo", given);
  expect(model.requests).toEqual([]);
  await rig.run("demo", given);
  const renamed = request.nonces.reduce(
    (text, nonce, at) => text.replaceAll(nonce, model.requests[0].nonces[at]),
    JSON.stringify(request),
  );
  expect(JSON.parse(renamed)).toEqual(model.requests[0]);
});

test("a bundle's route gives the same receipt as the project's", async () => {
  const { rig, project, model } = rigIn(guarded, { store: false });
  const file = join(tempFolder({ "b.json": JSON.stringify(createBundle(loadProject(project))) }), "b.json");
  const hosted = createRig({ ...loadBundle(file), models: () => model, store: false });
  expect((await hosted.run("demo", given)).meta.screen).toEqual((await rig.run("demo", given)).meta.screen);
  await expect(hosted.run(join(project, "routes/demo.yaml"))).rejects.toMatchObject({ code: "route/not-found" });
});

test("an overriding candidate cannot get round zero retention", async () => {
  const candidates = [{ provider: "openai", model: "mock", zero_retention: true }];
  const { rig } = rigIn({ candidates, require: ["zero_retention"] }, { store: false });
  await rig.run("demo", { ...given, candidate: "openai/mock" });
  await expect(rig.run("demo", { ...given, candidate: "openai/other" })).rejects.toMatchObject({
    kind: "invariant_violation",
  });
});

test("a recorded run replays under new nonces, a leaked canary included", async () => {
  const route = demoRoute(guarded);
  const file = join(tempFolder(), "replies.jsonl");
  const live = scriptedModel(({ system }) => system, { untrustedBlock: "tool_result" });
  for (const files of [{ record: file }, { replay: file }]) {
    const recording = openRecording(files);
    const { error } = await tryRoute(route, given, "", { models: () => recording.wrap(live, "case") });
    recording.close();
    expect([error.kind, error.meta.latency_ms === null]).toEqual(["canary_leaked", "replay" in files]);
  }
  expect(live.requests).toHaveLength(1);
});
