import { afterAll, beforeAll, expect, test } from "vitest";
import { startSidecar } from "../../tools/sidecar/start-sidecar.js";
import { runCli } from "../support/cli.js";

let sidecar;
beforeAll(async () => {
  sidecar = await startSidecar();
});
afterAll(() => sidecar?.stop());

// This pack finds no names or addresses, so any that are masked came from the sidecar.
const masked = async (input: string) =>
  (await runCli(["scan", "--mask", "--detectors", "safe-harbor@v1", "--sidecar", sidecar.endpoint], { input })).stdout;

test("Presidio's offsets land on the name and the town, after emoji", async () => {
  expect(await masked("🎉🎉 Yesterday Robert Brown moved to Chicago on 4/12/23.")).toBe(
    "🎉🎉 Yesterday [NAME] moved to [ADDRESS] on [DATE].",
  );
});

test("a street address is masked with its number, and a hospital by name", async () => {
  expect(await masked("He went from 12 Alder Street to Elko Community Hospital.")).toBe(
    "He went from [ADDRESS] to [ADDRESS_2].",
  );
});

test("a name is found deep in a long text, and inside serialised JSON", async () => {
  const filler = "The ward was quiet and nothing changed. ".repeat(200);
  const output = await masked(JSON.stringify({ note: `${filler}\n"Robert Brown" was discharged.`, n: 1 }));
  expect(JSON.parse(output)).toEqual({ note: `${filler}\n"[NAME]" was discharged.`, n: 1 });
});

test("half a surrogate pair is read, and a bad request is refused", async () => {
  expect(await masked(String.raw`"\ud83c Then Robert Brown called."`)).toContain("[NAME] called");
  expect((await fetch(sidecar.endpoint, { method: "POST", body: '{"text":1}' })).status).toBe(400);
});

test("the probe shows what the sidecar gains and costs", async () => {
  const { stdout } = await runCli([
    "eval",
    "--synthetic-phi",
    "600",
    "--sidecar",
    sidecar.endpoint,
    "--format",
    "json",
  ]);
  const [alone, joined] = JSON.parse(stdout).results;
  expect(joined.recall.count).toBeGreaterThanOrEqual(alone.recall.count);
  expect(joined.classes[0].false_hits.count).toBeGreaterThan(alone.classes[0].false_hits.count);
});
