// docs/architecture.md says, under "Samples in the manual", what is checked in each language.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { Ajv } from "ajv";
import { CommanderError } from "commander";
import { escapeRegExp } from "es-toolkit";
import { transform } from "esbuild";
import { expect } from "vitest";
import { parse as parseYaml } from "yaml";
import { createProgram } from "../../src/cli/main.js";
import { RIG_SCHEMA } from "../../src/project/rig-schema.js";
import { ROUTE_SCHEMA } from "../../src/project/route-schema.js";
import { BIN, ROOT, runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

/** A new user's project: what `init` writes, the clone's fixtures, and test/docs/files. */
async function openProject(files, { hasKeys = true } = {}) {
  const cwd = tempFolder({ "package.json": '{ "type": "module" }' });
  const write = (name, text) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  };
  await runCli(["init"], { cwd });
  cpSync(join(ROOT, "fixtures"), join(cwd, "fixtures"), { recursive: true });
  cpSync(join(import.meta.dirname, "files"), cwd, { recursive: true });
  for (const [name, text] of Object.entries(files)) write(name, text);

  const bin = join(cwd, "node_modules/.bin");
  mkdirSync(bin, { recursive: true });
  for (const name of readdirSync(join(ROOT, "node_modules")).filter((each) => !each.startsWith("."))) {
    symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
  }
  symlinkSync(ROOT, join(cwd, "node_modules/modelrig"));
  symlinkSync(BIN, join(bin, "modelrig"));
  symlinkSync(join(ROOT, "bin/guard-eval.js"), join(bin, "guard-eval"));

  const mock = await mockProvider(({ schema }) => (schema ? { json: leastValue(schema) } : "no"));
  const env = {
    ...(hasKeys && mock.env),
    PATH: bin + delimiter + process.env.PATH,
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "only-the-mock.cjs"))}`,
  };
  const run = (program, ...args) =>
    new Promise((resolve) => {
      const done = (error, stdout, stderr) => resolve({ code: error ? error.code : 0, stdout, stderr });
      execFile(program, args, { cwd, env, timeout: 50_000, maxBuffer: 2 ** 26 }, done).stdin.end();
    });
  return { write, run };
}

function leastValue({ type, properties = {}, enum: choices, anyOf }) {
  if (anyOf) return leastValue(anyOf[0]);
  const object = Object.fromEntries(Object.entries(properties).map(([key, schema]) => [key, leastValue(schema)]));
  return choices?.[0] ?? { object, array: [], string: "text", number: 1, integer: 1, boolean: false }[[type].flat()[0]];
}

async function runProgram({ language, text, files }) {
  const { write, run } = await openProject(files);
  write("sample.test.mjs", (await transform(text, { loader: language })).code);
  const runner = text.includes('from "vitest"') ? ["node_modules/vitest/vitest.mjs", "run"] : [];
  const { code, stdout, stderr } = await run(process.execPath, ...runner, "sample.test.mjs");
  expect(code, stdout + stderr).toBe(0);
  for (const [, printed] of text.matchAll(/\/\/ prints: (.*)/g)) expect(stdout).toContain(printed);
}

const commandsIn = (text) =>
  text
    .replaceAll("\\\n", " ")
    .split("\n")
    .filter((line) => /^[^#]/.test(line));

/** The real parser reads each modelrig command's flags and arguments, and nothing is run. */
async function parseCommands(commands) {
  for (const command of commands) {
    const [, name, rest] = /(?:^|[\s/])(modelrig|guard-eval)(?:\.js)? (.*)/.exec(command.split(/\s#/)[0]) ?? [];
    if (!name || /^(?:cd|git|npm) /.test(command)) continue;
    const words = rest.match(/"[^"]*"|'[^']*'|\S+/g) ?? [];
    const end = words.findIndex((word) => /^(?:[|&<>;]|2>)/.test(word));
    const given = words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^["']|["']$/g, ""));
    const args = name === "guard-eval" ? ["eval", ...given] : given;
    const program = await createProgram(args);
    for (const each of [program, ...program.commands]) each.configureOutput({ writeErr() {}, writeOut() {} });
    for (const each of program.commands) each.action(() => {});
    await program.parseAsync(args, { from: "user" }).catch((error) => {
      // Any other error is about a file that a flag names.
      if (error instanceof CommanderError && error.exitCode !== 0) throw new Error(`${command}\n${error.message}`);
    });
  }
}

/** Other programs, servers and addresses are outside a test's reach. */
const canRun = (command) =>
  /^(?:modelrig|guard-eval|echo|printf|cat) /.test(command) && !/modelrig (?:serve|proxy)|:\/\//.test(command);

// 1 and 3 are verdicts of a command that ran.
const expectRan = ({ code, stderr }, command) => expect([0, 1, 3], `${command}\n${stderr}`).toContain(code);

async function runCommands({ text, files }) {
  const commands = commandsIn(text);
  await parseCommands(commands);
  if (!commands.every(canRun)) return;
  const { run } = await openProject(files);
  for (const command of commands) expectRan(await run("sh", "-c", command), command);
}

/** `shown` with each line that is only `…` replaced by the lines that `printed` has in its place. */
function fillGaps(shown, printed) {
  const parts = `${shown}\n`.split(/^…\n/m).map(escapeRegExp);
  return new RegExp(`^${parts.join("(?:.*\\n)*")}$`).test(`${printed}\n`) ? printed : shown;
}

/** Commands after `$ `, each with its exact output. `$ cat FILE` shows a file, so here it writes one. */
async function runTranscript({ text, files }) {
  // What the mock answers is nothing to show a reader, so a transcript runs as it would for someone with no key.
  const { write, run } = await openProject(files, { hasKeys: false });
  let lastCode = 0;
  for (const step of `${text}\n`.split(/^\$ /m).slice(1)) {
    const [command, ...lines] = step.split("\n");
    const [, shown] = /^cat (\S+)$/.exec(command) ?? [];
    if (shown) write(shown, lines.join("\n"));
    const result = await run("sh", "-c", `exec 2>&1; (exit ${lastCode}); ${command}`);
    lastCode = result.code;
    const printed = result.stdout.trim();
    expect(printed, command).toBe(fillGaps(lines.join("\n").trim(), printed));
  }
}

/** YAML with the keys of a route or of rig.yaml must fit that schema, though it may show only some keys. */
function checkSettings({ text }) {
  const value = parseYaml(text) ?? {};
  const ajv = new Ajv({ strict: false, logger: false });
  const faults = [ROUTE_SCHEMA, RIG_SCHEMA]
    .filter(({ properties }) => Object.keys(value).every((key) => key in properties))
    .map((schema) => (ajv.validate({ ...schema, required: [] }, value) ? "" : ajv.errorsText()));
  if (faults.length > 0) expect(faults).toContain("");
}

const parseProgram = ({ language, text }) => transform(text, { loader: language });

const WHOLE = {
  js: runProgram,
  ts: runProgram,
  sh: runCommands,
  console: runTranscript,
  yaml: checkSettings,
  json: ({ text }) => JSON.parse(text),
};
const FRAGMENT = {
  js: parseProgram,
  ts: parseProgram,
  sh: ({ text }) => parseCommands(commandsIn(text)),
  yaml: ({ text }) => parseYaml(text),
};

/** `undefined` for what cannot be checked, such as a diagram. */
export const checkFor = ({ language, isFragment }) => (isFragment ? FRAGMENT : WHOLE)[language];
