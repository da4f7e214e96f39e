import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { cacheFolder } from "../cache-folder.js";

export const DEFAULT_MODEL = "SmolLM2-360M-Instruct";
/** The family that convert.py knows. The largest needs 2 GB of disk, and 3.5 GB more for its download. */
export const MODELS = ["SmolLM2-135M-Instruct", DEFAULT_MODEL, "SmolLM2-1.7B-Instruct"];

const cache = cacheFolder("local-model");

// Setup reports on stderr, so that stdout holds only the variables.
const run = (program, args) => execFileSync(program, args, { stdio: ["ignore", 2, 2] });

/** The path of a program in a conda-forge environment, which is created on first use. */
function install(name, program, packages) {
  const path = join(cache, name, "bin", program);
  if (existsSync(path)) return path;
  try {
    run("micromamba", ["create", "-y", "-p", join(cache, name), "-c", "conda-forge", ...packages]);
  } catch (error) {
    throw error.code === "ENOENT" ? new Error("Install micromamba, which fetches llama.cpp from conda-forge.") : error;
  }
  return path;
}

function convert(model) {
  const file = join(cache, `${model.replace("/", "--")}.gguf`);
  if (existsSync(file)) return file;
  const python = install("convert", "python", ["python=3.12", "gguf", "numpy", "safetensors", "huggingface_hub"]);
  const partial = `${file}.${process.pid}.partial`;
  run(python, [join(import.meta.dirname, "convert.py"), model, join(cache, "hub"), partial]);
  renameSync(partial, file);
  return file;
}

/** The variables that point the providers `openai` and `anthropic` at the server, and no real key with them. */
export function serverEnv(url) {
  return {
    MODELRIG_LOCAL_MODEL_URL: url,
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: "",
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "",
  };
}

/** Fetches whatever the cache lacks. `model` is one of `MODELS`, or the full name of a Hugging Face repository. */
export function prepare(model = DEFAULT_MODEL) {
  if (!model.includes("/") && !MODELS.includes(model)) throw new Error(`Name one of ${MODELS.join(", ")}.`);
  mkdirSync(cache, { recursive: true });
  const program = install("llama", "llama-server", [process.platform === "linux" ? "llama.cpp=*=cpu*" : "llama.cpp"]);
  return { program, weights: convert(model.includes("/") ? model : `HuggingFaceTB/${model}`) };
}

/** Resolves once llama.cpp serves the model on loopback. */
export async function startServer({ model, port = 0, threads = 1 } = {}) {
  const { program, weights } = prepare(model);
  const options = {
    "--model": weights,
    "--chat-template-file": join(import.meta.dirname, "chat-template.jinja"),
    "--host": "127.0.0.1",
    "--port": port,
    "--threads": threads,
    // With one slot, calls queue and each reuses the last one's system prompt.
    "--parallel": 1,
    "--ctx-size": 8192,
    "--cache-ram": 512,
    "--temp": 0,
  };
  const server = spawn(program, [...Object.entries(options).flat().map(String), "--jinja", "--no-webui", "--offline"], {
    env: { ...process.env, OMP_NUM_THREADS: String(threads) },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(server, "close");
  process.once("exit", () => server.kill());

  const url = await new Promise((resolve, reject) => {
    let log = "";
    server.stderr.setEncoding("utf8").on("data", (chunk) => {
      log = (log + chunk).slice(-4_000);
      const [, listening] = /server is listening on (http:\S+)\s/.exec(log) ?? [];
      if (listening) resolve(listening);
    });
    exited.then(() => reject(new Error(`llama-server stopped:\n${log}`)), reject);
  });
  return {
    url,
    exited,
    async stop() {
      server.kill("SIGKILL");
      await exited;
    },
  };
}
