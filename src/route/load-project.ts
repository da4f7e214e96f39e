import { notBuilt } from "../core/not-built.js";
import type { RigConfig } from "../core/rig-config.js";

export interface Project {
  /** The folder that holds `rig.yaml` and `routes/`. It need not exist. */
  dir: string;
  config: RigConfig;
  /** `.modelrig`, beside `dir`: receipts, captures, conversations and run logs. */
  stateDir: string;
}

/** Throws an `InputError` for a bad `rig.yaml`. `dir` defaults to `./modelrig`; a named one must exist. */
export function loadProject(dir?: string): Project {
  return dir === undefined ? { dir: "modelrig", config: {}, stateDir: ".modelrig" } : notBuilt(dir);
}
