// Finds StackOne Defender's model, which is then one more classifier in the ONNX format.
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ModelrigError } from "../../base/errors.js";
import type { Detector } from "../detector.js";
import { filesLacking, loadOnnxClassifier, TOKENIZERS_PACKAGE } from "./onnx-classifier.js";

export interface DefenderOptions {
  env?: NodeJS.ProcessEnv;
  /** The file from which the optional packages are resolved. */
  resolveFrom?: string;
}

/** What must be installed before this detector can run, or `undefined`. Loads nothing heavy. */
export function whatDefenderLacks(options: DefenderOptions = {}): string | undefined {
  const folder = modelFolder(options);
  const lacks = [
    ...(packageFolder(TOKENIZERS_PACKAGE, options) ? [] : [`the package ${TOKENIZERS_PACKAGE}`]),
    ...(folder ? filesLacking(folder) : ["its weights (install @stackone/defender, or set MODELRIG_DEFENDER_MODEL)"]),
  ];
  return lacks.length > 0 ? lacks.join(", ") : undefined;
}

export async function loadDefender(options: DefenderOptions = {}): Promise<Detector> {
  const lacks = whatDefenderLacks(options);
  const folder = modelFolder(options);
  if (lacks !== undefined || folder === undefined) {
    throw new ModelrigError("detect/unavailable", `classifier:defender@int8 needs ${lacks}`);
  }
  return { ...(await loadOnnxClassifier(folder)), id: "classifier:defender@int8" };
}

// Found by folder, because a package's `exports` may hide its manifest and its data files.
function packageFolder(name: string, { resolveFrom = import.meta.url }: DefenderOptions): string | undefined {
  const roots = createRequire(resolveFrom).resolve.paths(name) ?? [];
  return roots.map((root) => join(root, name)).find((folder) => existsSync(join(folder, "package.json")));
}

function modelFolder(options: DefenderOptions): string | undefined {
  const { env = process.env } = options;
  if (env.MODELRIG_DEFENDER_MODEL) return env.MODELRIG_DEFENDER_MODEL;
  const root = packageFolder("@stackone/defender", options);
  if (root === undefined) return undefined;
  const model = readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith("model_quantized.onnx") && !file.includes("node_modules"))
    .sort()
    .at(-1);
  return model && join(root, model, "..");
}
