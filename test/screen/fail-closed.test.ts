import { inspect } from "node:util";
import { afterEach, expect, test, vi } from "vitest";
import { loopback } from "../run/loopback.js";
import { demoRoute, INJECTION, tryRoute } from "../support/route-project.js";

const broken = vi.hoisted(() => new Set());
vi.mock("../../src/detect/detect.js", async (original) => {
  const real = await original();
  const detect = async (text, options) => {
    if (broken.has(options.detectors[0])) throw new Error(`Cannot read ${text}`);
    return real.detect(text, options);
  };
  return { ...real, detect };
});
afterEach(() => broken.clear());

const given = { input: { doc: "Patient Mira Holt, SSN 536-22-8145" } };

async function expectEnding(route, ending, detector) {
  const { error, requests, receipt, logged, rows } = await tryRoute(route, given);
  expect(receipt).toMatchObject({ degraded: true, degraded_detectors: [detector] });
  expect([error?.kind, requests.length]).toEqual(ending === "stops" ? ["invariant_violation", 0] : [undefined, 1]);
  expect(logged).toEqual([{ level: "warn", code: "screen-degraded", cause: detector, route: "demo" }]);
  expect(inspect([error, rows], { depth: null, showHidden: true })).not.toMatch(/Mira|-8145/);
}

test.each([
  ["patterns@v1", "detect", "off", "proceeds"],
  ["patterns@v1", "enforce", "off", "stops"],
  ["pii:ssn@v1", "detect", "detect", "proceeds"],
  ["pii:ssn@v1", "enforce", "detect", "stops"],
  ["pii:ssn@v1", "detect", "mask", "stops"],
  ["pii:ssn@v1", "off", "mask", "stops"],
  ["pii:ssn@v1", "off", "block", "stops"],
])("when %s throws under screen %s and mask %s, the run %s", async (detector, mode, mask, ending) => {
  broken.add(detector);
  await expectEnding(demoRoute({ screen: { mode }, mask: { mode: mask } }), ending, detector);
});

test.each(["detect", "enforce"])("a failed classifier degrades to the patterns under %s", async (mode) => {
  const id = "classifier:defender@int8";
  broken.add(id);
  const route = demoRoute({ screen: { mode, detectors: [id] } });
  await expectEnding(route, "proceeds", id);
  expect((await tryRoute(route, { input: { doc: INJECTION } })).receipt.enforce_action).toBe("quarantine");
});

test.each([
  ["a 500", { status: 500, body: "Mira Holt" }],
  ["an error in a 200", { body: { error: "busy" } }],
  ["a web page", { body: "<html>Mira Holt</html>" }],
  ["a span past the text", { body: { spans: [{ start: 8, end: 900, type: "name", confidence: 1 }] } }],
  ["silence", undefined],
])("a sidecar that answers with %s never passes for a clean scan", async (_, reply) => {
  const sidecar = { digest: "img-1", endpoint: (await loopback(() => reply)).url, timeout_ms: reply ? 20_000 : 20 };
  const route = (mode, keys) => demoRoute({ mask: { mode: "mask" }, screen: { mode, sidecar }, ...keys });
  const zeroRetention = {
    require: ["zero_retention"],
    candidates: [{ provider: "openai", model: "mock", zero_retention: true }],
  };
  await expectEnding(route("detect"), "proceeds", "sidecar:img-1");
  await expectEnding(route("enforce"), "stops", "sidecar:img-1");
  await expectEnding(route("detect", { classification: "phi" }), "stops", "sidecar:img-1");
  await expectEnding(route("enforce", { classification: "phi" }), "stops", "sidecar:img-1");
  await expectEnding(route("detect", { classification: "phi", ...zeroRetention }), "proceeds", "sidecar:img-1");
});

test("the phi gate holds for a route that never met the loader", async () => {
  const masked = demoRoute({ mask: { mode: "mask" } });
  const retaining = { ...masked, require: { ...masked.require, zeroRetention: true } };
  for (const [route, lacks] of [
    [{ ...demoRoute(), classification: "phi" }, "mask.mode"],
    [{ ...masked, classification: "phi" }, "zero_retention"],
    [retaining, "zero_retention: true"],
  ]) {
    const { error, requests } = await tryRoute(route, given);
    expect([error.kind, requests]).toEqual(["invariant_violation", []]);
    expect(error.message).toContain(lacks);
  }
});
