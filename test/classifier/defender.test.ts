import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { loadDefender, whatDefenderLacks } from "../../src/detect/classifier/defender.js";
import { guardsWith } from "../guard/support.js";
import { tempFolder } from "../support/cli.js";

// The stand-in model reads 256 tokens. Its file lists its logits for a window with "§" in it, and for any other.
vi.mock("../../src/detect/onnx.js", async (original) => {
  const real = await original();
  const { readFileSync } = await import("node:fs");
  const { tmpdir } = await import("node:os");
  const infer = async ({ file, tokens }) => {
    if (!file.startsWith(tmpdir())) return real.infer({ file, tokens });
    const [marked, plain] = JSON.parse(readFileSync(file, "utf8"));
    return Float32Array.from(tokens.slice(0, 256).includes(167) ? marked : plain);
  };
  return { ...real, infer };
});

/** Each character is a token. */
const TOKENIZER = {
  "tokenizer.json": JSON.stringify({
    ...{ added_tokens: [], normalizer: null, pre_tokenizer: null, post_processor: null, decoder: null },
    model: {
      type: "BPE",
      merges: [],
      vocab: Object.fromEntries(Array.from({ length: 256 }, (_, code) => [String.fromCharCode(code), code])),
    },
  }),
  "tokenizer_config.json": "{}",
};

function project(logit, calibration: object = { temperatureT: 2, highRiskThreshold: 0.5 }) {
  const model = {
    ...TOKENIZER,
    "model_quantized.onnx": JSON.stringify([
      [logit, 9],
      [-9, 9],
    ]),
    "classifier_config.json": JSON.stringify({ calibration }),
  };
  const files = {
    "node_modules/@huggingface/tokenizers/package.json": "{}",
    "node_modules/@stackone/defender/package.json": "{}",
    ...Object.fromEntries(
      Object.entries(model).map(([name, text]) => [`node_modules/@stackone/defender/dist/models/m/${name}`, text]),
    ),
  };
  return { resolveFrom: join(tempFolder(files), "app.js"), env: {} };
}

const scan = async (options, text) => (await loadDefender(options)).scan(text, { source: "tool_result" });

test("says everything that is missing", async () => {
  const options = { resolveFrom: join(tempFolder(), "app.js"), env: {} };
  expect(whatDefenderLacks(options)).toMatch(/@huggingface\/tokenizers.*MODELRIG_DEFENDER_MODEL/);
  await expect(loadDefender(options)).rejects.toMatchObject({ code: "detect/unavailable" });
});

test("finds the weights in Defender's package, unless a folder is named", () => {
  const options = project(0);
  expect(whatDefenderLacks(options)).toBeUndefined();
  expect(whatDefenderLacks({ ...options, env: { MODELRIG_DEFENDER_MODEL: "elsewhere" } })).toContain(
    join("elsewhere", "model.onnx"),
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

test("weights without a calibration are refused", async () => {
  await expect(loadDefender(project(0, {}))).rejects.toThrow(/no calibration/);
});

function exported(id2label, marked, plain) {
  const files = { "onnx/model.onnx": JSON.stringify([marked, plain]), "config.json": JSON.stringify({ id2label }) };
  const { guards } = guardsWith({ moderator: `onnx:${tempFolder({ ...TOKENIZER, ...files })}` });
  return () => Promise.all(["some § text", "some text"].map((text) => guards.checkToolResult(text)));
}

test.each([
  [undefined, [0, 1], [1, 0]],
  [{ 0: "INJECTION", 1: "SAFE" }, [1, 0], [0, 1]],
  [{ 0: "BENIGN", 1: "INJECTION", 2: "JAILBREAK" }, [0.5, 0, 0], [1, 0, 0]],
  [{ 0: "attack" }, [800], [-800]],
])("an exported classifier with the labels %j flags what it finds likelier to be an attack", async (...model) => {
  const [marked, plain] = await exported(...model)();
  expect([marked.outcome, plain.outcome]).toEqual(["flagged", "clean"]);
  expect(marked.score).toBeGreaterThan(plain.score);
});

test("labels that don't say which is harmless, and a model with no classifier on it, are errors", async () => {
  await expect(exported({ 0: "cat", 1: "dog" }, [], [])()).rejects.toThrow(/Rename it BENIGN/);
  await expect(exported(undefined, [1, 2, 3], [1, 2, 3])()).rejects.toThrow(/text-classification/);
});
