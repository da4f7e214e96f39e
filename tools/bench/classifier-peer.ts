import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.js";
import { askPeer, setUp } from "./support/peers.js";

// Defender's model does not load with tokenizers 1.0, which its own requirements allow.
const PACKAGES = ["stackone-defender[onnx]==0.9.4", "tokenizers==0.23.3"];

/** The Python of the environment that holds Defender and its weights, installed on first use. */
export function installDefender(): string {
  const folder = cacheFolder("defender");
  const python = join(folder, "bin/python");
  const ready = join(folder, `${PACKAGES.join("+")}.ready`);
  if (!existsSync(ready)) {
    setUp(["python3", "-m", "venv", folder]);
    setUp([python, "-m", "pip", "install", ...PACKAGES]);
    writeFileSync(ready, "");
  }
  return python;
}

/** Defender's verdicts and CPU time, with its runtime's telemetry off and no network. */
export function runDefender(texts: string[]): { flags: boolean[]; seconds: number } {
  const env = ["ORT_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_TELEMETRY=1", "TOKENIZERS_PARALLELISM=false"];
  return askPeer(["env", ...env, installDefender(), join(import.meta.dirname, "classifier-defender.py")], texts);
}
