import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { cacheFolder } from "../cache-folder.js";

const CONDA_PACKAGES = ["python=3.12", "pip", "spacy=3.8", "spacy-model-en_core_web_lg=3.8"];
const PRESIDIO = "presidio-analyzer==2.2.366";

const folder = cacheFolder("sidecar");

/** No bytecode is left in the repository, and the timings are those of one core. */
export const PYTHON_ENV = {
  ...process.env,
  PYTHONDONTWRITEBYTECODE: "1",
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
};

/** A Python that has Presidio and its spaCy model. They are installed on first use. */
export function presidioPython() {
  const python = join(folder, "bin/python");
  const ready = join(folder, `${PRESIDIO}.ready`);
  if (existsSync(ready)) return python;
  const run = (program, args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });
  try {
    run("micromamba", ["create", "-y", "-p", folder, "-c", "conda-forge", ...CONDA_PACKAGES]);
  } catch (error) {
    throw error.code === "ENOENT" ? new Error("Install micromamba, which fetches spaCy from conda-forge.") : error;
  }
  run(python, ["-m", "pip", "install", PRESIDIO]);
  writeFileSync(ready, "");
  return python;
}

/** Resolves once the model is loaded and the endpoint answers. */
export async function startSidecar({ port = 0 } = {}) {
  const server = spawn(presidioPython(), [join(import.meta.dirname, "server.py"), String(port)], {
    env: PYTHON_ENV,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const exited = once(server, "close");
  process.once("exit", () => server.kill());
  const [endpoint] = await Promise.race([once(createInterface(server.stdout), "line"), exited.then(() => [])]);
  if (endpoint === undefined) throw new Error("The sidecar stopped before it was ready.");
  return {
    endpoint,
    exited,
    async stop() {
      server.kill();
      await exited;
    },
  };
}
