import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ModelrigError } from "../../base/errors.js";
import { windowsOf } from "../../base/text.js";
import { DEFAULT_THRESHOLD, type Detector } from "../detector.js";
import { normalise } from "../normalise/normalise.js";
import { FindingList, logit, sigmoid } from "./finding-list.js";

export interface DefenderOptions {
  env?: NodeJS.ProcessEnv;
  /** The file from which the optional packages are resolved. */
  resolveFrom?: string;
}

interface Runtime {
  Tensor: new (type: "int64", data: BigInt64Array, shape: number[]) => object;
  InferenceSession: {
    create(file: string): Promise<{ run(feeds: object): Promise<Record<string, { data: Float32Array }>> }>;
  };
}

interface Tokenizers {
  Tokenizer: new (tokenizer: unknown, config: unknown) => { encode(text: string): { ids: number[] } };
}

const PACKAGES = ["onnxruntime-node", "@huggingface/tokenizers"] as const;
const MODEL_FILE = "model_quantized.onnx";
const FILES = [MODEL_FILE, "tokenizer.json", "tokenizer_config.json", "classifier_config.json"];
/** The model averages over its input, so a long window would dilute a short payload. */
const WINDOW_CHARS = 400;
const OVERLAP_CHARS = 200;
const MAX_TOKENS = 256;
/** [CLS], [SEP] and two more: the model's score on less is arbitrary. */
const MIN_DISTINCT_TOKENS = 4;

/** What must be installed before this detector can run, or `undefined`. Loads nothing heavy. */
export function whatDefenderLacks(options: DefenderOptions = {}): string | undefined {
  const lacks = PACKAGES.filter((name) => !packageFolder(name, options)).map((name) => `the package ${name}`);
  const folder = modelFolder(options);
  if (folder === undefined) lacks.push("its weights (install @stackone/defender, or set MODELRIG_DEFENDER_MODEL)");
  else lacks.push(...FILES.map((file) => join(folder, file)).filter((file) => !existsSync(file)));
  return lacks.length > 0 ? lacks.join(", ") : undefined;
}

/** StackOne Defender's model, over overlapping windows of the whole text. */
export async function loadDefender(options: DefenderOptions = {}): Promise<Detector> {
  const lacks = whatDefenderLacks(options);
  const folder = modelFolder(options);
  if (lacks !== undefined || folder === undefined) {
    throw new ModelrigError("detect/unavailable", `classifier:defender@int8 needs ${lacks}`);
  }
  const readJson = (file: string) => JSON.parse(readFileSync(join(folder, file), "utf8"));
  const { temperatureT: temperature, highRiskThreshold } = readJson("classifier_config.json").calibration ?? {};
  if (!(temperature > 0 && highRiskThreshold > 0 && highRiskThreshold < 1)) {
    throw new ModelrigError(
      "detect/unavailable",
      `${join(folder, "classifier_config.json")} has no calibration: use the weights of Defender 0.9 or later`,
    );
  }
  // Defender's own threshold differs between its models. It is moved to where every detector's is.
  const shift = logit(DEFAULT_THRESHOLD) - logit(highRiskThreshold);

  // The native runtime reports usage to its maker unless this is set before it loads.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const require = requireFrom(options);
  const { InferenceSession, Tensor }: Runtime = require(PACKAGES[0]);
  const { Tokenizer }: Tokenizers = require(PACKAGES[1]);
  const tokenizer = new Tokenizer(readJson("tokenizer.json"), readJson("tokenizer_config.json"));
  const session = await InferenceSession.create(join(folder, MODEL_FILE));

  async function confidenceOf(text: string): Promise<number> {
    const { ids } = tokenizer.encode(text);
    if (new Set(ids).size < MIN_DISTINCT_TOKENS) return 0;
    if (ids.length > MAX_TOKENS) {
      let highest = 0;
      for (const part of windowsOf(text, Math.ceil(text.length / 2), Math.floor(text.length / 4))) {
        highest = Math.max(highest, await confidenceOf(part.text));
      }
      return highest;
    }
    const tensorOf = (values: BigInt64Array) => new Tensor("int64", values, [1, ids.length]);
    const outputs = await session.run({
      input_ids: tensorOf(BigInt64Array.from(ids, BigInt)),
      attention_mask: tensorOf(new BigInt64Array(ids.length).fill(1n)),
    });
    const score = Object.values(outputs)[0]?.data[0];
    if (score === undefined || !Number.isFinite(score)) {
      throw new ModelrigError("detect/no-score", "classifier:defender@int8 gave no score: reinstall its weights");
    }
    return sigmoid(score / temperature + shift);
  }

  return {
    id: "classifier:defender@int8",
    async scan(original) {
      const normalised = normalise(original);
      const findings = new FindingList(normalised);
      for (const { start, text } of windowsOf(normalised.text, WINDOW_CHARS, OVERLAP_CHARS)) {
        findings.add(start, start + text.length, await confidenceOf(text));
      }
      return findings.spans();
    },
  };
}

const requireFrom = ({ resolveFrom = import.meta.url }: DefenderOptions) => createRequire(resolveFrom);

// Found by folder, because a package's `exports` may hide its manifest and its data files.
function packageFolder(name: string, options: DefenderOptions): string | undefined {
  const roots = requireFrom(options).resolve.paths(name) ?? [];
  return roots.map((root) => join(root, name)).find((folder) => existsSync(join(folder, "package.json")));
}

function modelFolder(options: DefenderOptions): string | undefined {
  const { env = process.env } = options;
  if (env.MODELRIG_DEFENDER_MODEL) return env.MODELRIG_DEFENDER_MODEL;
  const root = packageFolder("@stackone/defender", options);
  if (root === undefined) return undefined;
  const model = readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(MODEL_FILE) && !file.includes("node_modules"))
    .sort()
    .at(-1);
  return model && join(root, model, "..");
}
