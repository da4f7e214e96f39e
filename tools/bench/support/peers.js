// Peers are installed outside the repository, at fixed versions, and without running npm install scripts.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheFolder } from "../../cache-folder.js";
import { presidioPython } from "../../sidecar/start-sidecar.js";
import { offline, QUIET_ENV } from "./offline.js";

/** Runs a setup command, and returns its output. A failure's message ends with the program's own complaint. */
export function setUp([program, ...args], options) {
  try {
    return execFileSync(program, args, { encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28, ...options });
  } catch (error) {
    throw new Error(`${program} failed: ${error.stderr?.trim().slice(-200) || error.code}`);
  }
}

export const npmInstall = (folder, spec, options) =>
  setUp(["npm", "install", "--prefix", folder, "--omit=dev", "--ignore-scripts", "--no-audit", spec], options);

function pipInstall(folder, spec) {
  setUp(["python3", "-m", "venv", folder]);
  setUp([join(folder, "bin/python"), "-m", "pip", "install", ...spec.split(" ")]);
}

function definePeer(name, spec, installInto) {
  const ready = join(cacheFolder(name), `${spec.replace("/", "-")}.ready`);
  return {
    spec,
    install() {
      if (existsSync(ready)) return;
      mkdirSync(cacheFolder(""), { recursive: true });
      installInto(cacheFolder(name), spec);
      writeFileSync(ready, "");
    },
    path(...parts) {
      if (!existsSync(ready)) throw new Error(`${spec} is not installed`);
      return join(cacheFolder(name), ...parts);
    },
  };
}

/** promptfoo needs a newer Node than we do. */
export const NODE_22 = definePeer("node22", "nodejs=22", (folder, spec) =>
  setUp(["micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", spec]),
);
export const PROMPTFOO = definePeer("promptfoo", "promptfoo@0.126.0", (folder, spec) =>
  npmInstall(folder, spec, { env: { ...process.env, PATH: NODE_22.path("bin") + delimiter + process.env.PATH } }),
);
export const OPENAI_GUARDRAILS = definePeer("openai-guardrails", "@openai/guardrails@0.2.1", npmInstall);
export const VARD = definePeer("vard", "@andersmyrmel/vard@1.2.0", npmInstall);
export const OPENREDACTION = definePeer("openredaction", "openredaction@1.1.5", npmInstall);
export const DEFENDER_PATTERNS = definePeer("defender-patterns", "stackone-defender==0.9.4", pipInstall);

/** Their files are read as honest text. None of their code runs. */
export const FRAMEWORKS = ["ai@6.0.357", "langchain@1.6.16", "@openai/agents@0.14.3"].map((spec) =>
  definePeer(`text-${spec.replace(/\W+/g, "-")}`, spec, npmInstall),
);

/** The environment of examples/agent_server.py. */
export const PYTHON_AGENT = definePeer("python-agent", "mcp==2.4.1 openai==3.77.0", pipInstall);

/** The example sidecar's environment. */
export const PRESIDIO = definePeer("sidecar", "presidio-analyzer==2.2.366", presidioPython);

/** Runs a peer's script with no network: JSON in, JSON out. */
export function askPeer(command, job) {
  return JSON.parse(setUp(offline(command), { input: JSON.stringify(job), env: QUIET_ENV }));
}
