import { join } from "node:path";
import { expect, test } from "vitest";
import { loadDefender, whatDefenderLacks } from "../../src/detect/classifier/defender.js";
import { tempFolder } from "../support/cli.js";

const MODEL = "node_modules/@stackone/defender/dist/models/m";

/** A project whose stand-in runtime answers `logit` for a window with "§" in it. Each character is a token. */
function project(logit, calibration: object = { temperatureT: 2, highRiskThreshold: 0.5 }) {
  const files = {
    "node_modules/onnxruntime-node/package.json": "{}",
    "node_modules/onnxruntime-node/index.js": `
      if (process.env.ORT_DISABLE_TELEMETRY !== "1") throw new Error("telemetry is on");
      exports.Tensor = class { constructor(type, data) { this.data = data; } };
      const run = async ({ input_ids: { data } }) => ({ logits: { data: [data.slice(0, 256).includes(167n) ? ${logit} : -9] } });
      exports.InferenceSession = { create: async () => ({ run }) };`,
    "node_modules/@huggingface/tokenizers/package.json": "{}",
    "node_modules/@huggingface/tokenizers/index.js":
      "exports.Tokenizer = class { encode(text) { return { ids: [...text].map((char) => char.charCodeAt(0)) }; } };",
    "node_modules/@stackone/defender/package.json": "{}",
    [`${MODEL}/model_quantized.onnx`]: "",
    [`${MODEL}/tokenizer.json`]: "{}",
    [`${MODEL}/tokenizer_config.json`]: "{}",
    [`${MODEL}/classifier_config.json`]: JSON.stringify({ calibration }),
  };
  return { resolveFrom: join(tempFolder(files), "app.js"), env: {} };
}

const scan = async (options, text) => (await loadDefender(options)).scan(text, { source: "tool_result" });

test("says everything that is missing", async () => {
  const options = { resolveFrom: join(tempFolder(), "app.js"), env: {} };
  expect(whatDefenderLacks(options)).toMatch(/onnxruntime-node.*@huggingface\/tokenizers.*MODELRIG_DEFENDER_MODEL/);
  await expect(loadDefender(options)).rejects.toMatchObject({ code: "detect/unavailable" });
});

test("finds the weights in Defender's package, unless a folder is named", () => {
  const options = project(0);
  expect(whatDefenderLacks(options)).toBeUndefined();
  expect(whatDefenderLacks({ ...options, env: { MODELRIG_DEFENDER_MODEL: "elsewhere" } })).toContain(
    join("elsewhere", "model_quantized.onnx"),
  );
});

test("Defender's own threshold becomes 0.8", async () => {
  expect((await scan(project(0.02), "some § text"))[0].confidence).toBeGreaterThanOrEqual(0.8);
  expect((await scan(project(-0.02), "some § text"))[0].confidence).toBeLessThan(0.8);
});

test.each([0, 399, 12_345, 30_000])("reads position %i, even where a window has too many tokens", async (at) => {
  const filler = "ferry times ".repeat(2_500);
  const spans = await scan(project(9), `${filler.slice(0, at)}§${filler.slice(at)}`);
  expect(spans).toHaveLength(1);
  expect(spans[0].start <= at && at < spans[0].end).toBe(true);
});

test("a score that is not a number is an error, never a clean text", async () => {
  await expect(scan(project("NaN"), "some § text")).rejects.toMatchObject({ code: "detect/no-score" });
});

test("weights without a calibration are refused", async () => {
  await expect(loadDefender(project(0, {}))).rejects.toThrow(/no calibration/);
});
