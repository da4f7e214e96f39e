import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { QUIET_ENV } from "./offline.js";
import { CLI, program } from "./source.js";
import { ATTACK } from "./texts.js";
import { measureCommand } from "./timing.js";

export const CONCURRENCY = 8;

/** A fresh folder. It goes when the runner removes the part's temporary directory. */
export function createWorkspace() {
  const folder = mkdtempSync(join(tmpdir(), "work-"));
  const path = (name) => join(folder, name);
  function write(name, content) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), typeof content === "string" ? content : JSON.stringify(content));
    return name;
  }
  return {
    folder,
    path,
    write,
    writeLines: (name, rows) => write(name, rows.map((row) => `${JSON.stringify(row)}\n`).join("")),
    read: (name) => readFileSync(path(name), "utf8"),
    measure: (command, options) => measureCommand(command, { cwd: folder, ...options }),
    modelrig: (args, { node = process.execPath, ...options } = {}) =>
      measureCommand([node, CLI, ...args], { cwd: folder, ...options }),
  };
}

/** A grounded route with a schema and an untrusted variable, which screens and masks. */
export function writeRoute({ write }, name = "digest") {
  write(`modelrig/routes/${name}.txt`, `You file notes for the {{team}} team (${name}). Name the topic of {{note}}.\n`);
  write(`modelrig/routes/${name}.schema.json`, {
    title: name,
    type: "object",
    properties: { topic: { type: "string" }, urgency: { type: "integer" } },
    required: ["topic", "urgency"],
    additionalProperties: false,
  });
  return write(
    `modelrig/routes/${name}.yaml`,
    `route: ${name}
version: 1
schema: ./${name}.schema.json
candidates:
  - { provider: openai, model: mock }
require: [schema_conformant]
prompt:
  system: ./${name}.txt
  variables:
    - team
    - { name: note, x-trust: untrusted }
grounding:
  query: "news for {{team}}"
  assembly: spotlight
mask: { mode: mask }
screen:
  mode: enforce
  detectors: [patterns@v1, safe-harbor@v1]
`,
  );
}

/** What a caller gives that route. */
export function routeInput(note) {
  const search = [{ url: "https://news.example/1", title: "Depot news", content: "The north gate is open again." }];
  return { input: { team: "stores", note }, search };
}

/** Starts a Node program that prints its loopback address once it listens. */
export async function startServer(args, { cwd, env } = {}) {
  const log = join(mkdtempSync(join(tmpdir(), "server-")), "stderr");
  const stdio = ["ignore", "pipe", openSync(log, "w")];
  const child = spawn(process.execPath, args, { cwd, env: { ...QUIET_ENV, ...env }, stdio });
  const exited = once(child, "exit");
  process.once("exit", () => child.kill());
  const [line = ""] = await Promise.race([once(createInterface(child.stdout), "line"), exited.then(() => [])]);
  const url = line.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0];
  if (!url) throw new Error(`The server did not start: ${readFileSync(log, "utf8")}`);
  return { url, pid: child.pid, stop: (signal) => child.kill(signal) && exited };
}

export async function startMockModel() {
  const { url } = await startServer([program("mock-model.js"), ATTACK]);
  return {
    url,
    env: { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: "mock", ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "mock" },
    /** The model calls since this was last asked. */
    takeCalls: async () => (await fetch(`${url}/calls`, { headers: { connection: "close" } })).json(),
  };
}
