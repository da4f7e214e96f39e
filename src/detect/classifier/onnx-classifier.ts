// A Hugging Face text classifier that was exported to ONNX, run over overlapping windows of the whole text.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { cached } from "../../base/collections.js";
import { ModelrigError } from "../../base/errors.js";
import { fieldsOf, parseJson } from "../../base/json.js";
import { importPeer } from "../../base/package-path.js";
import { windowsOf } from "../../base/text.js";
import { readText } from "../../files/read-text.js";
import { DEFAULT_THRESHOLD, type Detector } from "../detector.js";
import { normalise } from "../normalise/normalise.js";
import { infer } from "../onnx.js";
import { findingsFrom, logit, type Scored, sigmoid } from "./findings.js";

interface Tokenizers {
  Tokenizer: new (tokenizer: unknown, config: unknown) => { encode(text: string): { ids: number[] } };
}

export const TOKENIZERS_PACKAGE = "@huggingface/tokenizers";
const MODEL_FILES = ["model_quantized.onnx", "model.onnx"].flatMap((file) => [file, join("onnx", file)]);
/** Defender keeps its temperature and its threshold here, and has no labels. */
const CALIBRATION_FILE = "classifier_config.json";
const HARMLESS_LABEL = /^(?:benign|safe|legit(?:imate)?|clean|normal|ok|negative|label_0|no[nt]?[ _-].+)$/i;

/** Such a model averages over its input, so a long window would dilute a short payload. */
const WINDOW_CHARS = 400;
const OVERLAP_CHARS = 200;
const MAX_TOKENS = 256;
/** [CLS], [SEP] and two more: a model's score on less is arbitrary. */
const MIN_DISTINCT_TOKENS = 4;

const findModelFile = (folder: string) => MODEL_FILES.map((file) => join(folder, file)).find(existsSync);

/** The files that a classifier's folder should hold, and doesn't. */
export function filesLacking(folder: string): string[] {
  const settings = existsSync(join(folder, CALIBRATION_FILE)) ? [] : ["config.json"];
  return [...(findModelFile(folder) ? [] : ["model.onnx"]), "tokenizer.json", "tokenizer_config.json", ...settings]
    .map((file) => join(folder, file))
    .filter((file) => !existsSync(file));
}

const loaded = new Map<string, Promise<Detector>>();

/** The model's own threshold becomes a confidence of 0.8, where every detector's is. A failed load is tried again. */
export function loadOnnxClassifier(folder: string): Promise<Detector> {
  const forget = (error: unknown) => {
    loaded.delete(folder);
    throw error;
  };
  return cached(loaded, folder, () => load(folder).catch(forget));
}

async function load(folder: string): Promise<Detector> {
  const lacking = filesLacking(folder);
  const file = findModelFile(folder) as string;
  if (lacking.length > 0) throw unusable(`An ONNX classifier needs ${lacking.join(", ")}.`);
  const marginOf = existsSync(join(folder, CALIBRATION_FILE)) ? byCalibration(folder) : byLabels(folder, file);
  const { Tokenizer } = await importPeer<Tokenizers>(TOKENIZERS_PACKAGE, "A classifier in the ONNX format");
  const tokenizer = new Tokenizer(readJson(folder, "tokenizer.json"), readJson(folder, "tokenizer_config.json"));

  async function confidenceOf(text: string): Promise<number> {
    const { ids: tokens } = tokenizer.encode(text);
    if (new Set(tokens).size < MIN_DISTINCT_TOKENS) return 0;
    if (tokens.length <= MAX_TOKENS) return sigmoid(marginOf(await infer({ file, tokens })) + logit(DEFAULT_THRESHOLD));
    const parts = windowsOf(text, Math.ceil(text.length / 2), Math.floor(text.length / 4));
    return Math.max(...(await Promise.all(parts.map((part) => confidenceOf(part.text)))));
  }

  return {
    id: `onnx:${folder}`,
    async scan(original, { includeBest }) {
      const normalised = normalise(original);
      const windows: Scored[] = [];
      for (const { start, text } of windowsOf(normalised.text, WINDOW_CHARS, OVERLAP_CHARS)) {
        windows.push({ ...normalised.toOriginal(start, start + text.length), confidence: await confidenceOf(text) });
      }
      return findingsFrom(windows, includeBest);
    },
  };
}

/** How far a model's output lies above its own threshold, in logits. */
type Margin = (logits: Float32Array) => number;

function byCalibration(folder: string): Margin {
  const { temperatureT, highRiskThreshold } = fieldsOf(readJson(folder, CALIBRATION_FILE).calibration);
  const [temperature, threshold] = [Number(temperatureT), Number(highRiskThreshold)];
  if (temperature > 0 && threshold > 0 && threshold < 1) {
    return (logits) => (logits[0] as number) / temperature - logit(threshold);
  }
  throw unusable(`${join(folder, CALIBRATION_FILE)} has no calibration: use the weights of Defender 0.9 or later.`);
}

/** Every label but the harmless one counts as an attack. A single output is the attack's logit. */
function byLabels(folder: string, file: string): Margin {
  // Transformers leaves out the labels when they are its two defaults.
  const { id2label = { 0: "LABEL_0", 1: "LABEL_1" } } = readJson(folder, "config.json");
  const labels = Object.values(fieldsOf(id2label)).map(String);
  const harmless = labels.findIndex((label) => HARMLESS_LABEL.test(label));
  if (labels.length > 1 && harmless < 0) {
    throw unusable(`Nothing says which label is the harmless one. Rename it BENIGN in ${join(folder, "config.json")}.`);
  }
  return (logits) => {
    if (logits.length !== labels.length) {
      throw unusable(`${file} doesn't give one score for each label. Export it for the task text-classification.`);
    }
    if (logits.length === 1) return logits[0] as number;
    const odds = [...logits].map((each, index) => (index === harmless ? 0 : Math.exp(each - (logits[harmless] ?? 0))));
    return Math.log(odds.reduce((sum, each) => sum + each));
  };
}

function readJson(folder: string, name: string): Record<string, unknown> {
  const json = parseJson(readText(join(folder, name)));
  if (json === undefined) throw unusable(`${join(folder, name)} is not valid JSON. Download or export it again.`);
  return fieldsOf(json);
}

function unusable(message: string): ModelrigError {
  return new ModelrigError("detect/unavailable", message);
}
