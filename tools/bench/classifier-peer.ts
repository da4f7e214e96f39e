import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const DEFENDER = "stackone-defender[onnx]==0.9.4";

export const cacheFolder = (name: string) =>
  join(process.env.MODELRIG_CACHE ?? join(homedir(), ".cache/modelrig"), name);

/** The Python environment that holds Defender and its weights, installed on first use. */
export function installDefender(): string {
  const folder = cacheFolder("defender");
  if (!existsSync(join(folder, "installed"))) {
    const run = (command: string, ...args: string[]) => execFileSync(command, args, { stdio: ["ignore", 2, 2] });
    run("python3", "-m", "venv", folder);
    run(join(folder, "bin/python"), "-m", "pip", "install", "--quiet", DEFENDER);
    mkdirSync(join(folder, "installed"));
  }
  return folder;
}

/** Defender's verdicts and CPU time, with its runtime's telemetry off and, on Linux, no network. */
export function runDefender(texts: string[]): { verdicts: { flagged: boolean; score: number }[]; seconds: number } {
  const python = [join(installDefender(), "bin/python"), join(import.meta.dirname, "classifier-defender.py")];
  const [command = "", ...args] = process.platform === "linux" ? ["unshare", "-rn", ...python] : python;
  const output = execFileSync(command, args, {
    input: JSON.stringify(texts),
    env: { ...process.env, ORT_DISABLE_TELEMETRY: "1", HF_HUB_DISABLE_TELEMETRY: "1", TOKENIZERS_PARALLELISM: "false" },
    maxBuffer: 2 ** 28,
    encoding: "utf8",
  });
  return JSON.parse(output);
}
