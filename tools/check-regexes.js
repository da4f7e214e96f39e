// Fails if a regular expression in src/ can take more than linear time. recheck decides, from the expression's
// automaton or by counting the steps of its own matcher, so the result doesn't depend on the machine's speed.
// A comment that starts with `check-regexes:` exempts the line below it, and says why.
// Usage: node tools/check-regexes.js [folder]
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { check } from "recheck";
import { register } from "tsx/esm/api";
import { parseAst } from "vitest/node";

// Steps decide, so the time limits on each stage are off. An expression that the automaton check cannot model is
// fuzzed, and is at fault if 30,000 characters take 50 million steps. The small search keeps that to seconds.
const SETTINGS = {
  timeout: 60_000,
  attackTimeout: null,
  incubationTimeout: null,
  seedingTimeout: null,
  maxAttackStringSize: 30_000,
  attackLimit: 50_000_000,
  maxIteration: 1,
  maxInitialGenerationSize: 50,
  maxGenerationSize: 20,
};
/** Modules that start the program when imported. */
const ENTRY_POINT = /(?:^|[\\/])(?:main|[\w-]*worker)\.ts$/;

function* walk(node) {
  yield node;
  for (const child of Object.values(node)) if (child && typeof child === "object") yield* walk(child);
}

/** The literals in a file, and the places where it calls `RegExp`. */
function readSites(file) {
  const code = readFileSync(file, "utf8");
  const literals = [];
  const calls = [];
  for (const node of walk(parseAst(code, { lang: "ts" }))) {
    if (!node.regex && node.callee?.name !== "RegExp") continue;
    const lines = code.slice(0, node.start).split("\n");
    if (lines.at(-2)?.includes("// check-regexes:")) continue;
    const place = `${file}:${lines.length}`;
    if (node.regex) literals.push({ place, source: node.regex.pattern, flags: node.regex.flags });
    else calls.push(place);
  }
  return { file, literals, calls };
}

/** The expressions that these modules build when imported. */
async function recordBuilt(files, calls) {
  const built = [];
  const Original = RegExp;
  const construct = (_, args) => {
    const regex = new Original(...args);
    const caller = new Error().stack.split("\n").slice(2, 4).join("\n");
    const place = calls.find((call) => caller.includes(`${call}:`));
    if (place) built.push({ place, source: regex.source, flags: regex.flags });
    return regex;
  };
  const unregister = register();
  globalThis.RegExp = new Proxy(Original, { construct, apply: (target, _, args) => construct(target, args) });
  try {
    for (const file of files) if (!ENTRY_POINT.test(file)) await import(pathToFileURL(file));
  } finally {
    globalThis.RegExp = Original;
    await unregister();
  }
  return built;
}

async function findFault({ source, flags }) {
  const result = await check(source, flags, SETTINGS);
  if (result.status === "safe") return undefined;
  if (result.status === "unknown") return `could not be checked (${result.error.kind})`;
  return `takes ${result.complexity.summary} time on ${result.attack.pattern}`;
}

const folder = resolve(process.argv[2] ?? join(import.meta.dirname, "../src"));
const sites = readdirSync(folder, { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .map((name) => readSites(join(folder, name)));
const calls = sites.flatMap((site) => site.calls);
const built = await recordBuilt(
  sites.map(({ file }) => file),
  calls,
);
const regexes = [...sites.flatMap(({ literals }) => literals), ...built];

const verdicts = new Map();
let faults = 0;
for (const regex of regexes) {
  const literal = `/${regex.source}/${regex.flags}`;
  if (!verdicts.has(literal)) verdicts.set(literal, await findFault(regex));
  if (verdicts.get(literal) === undefined) continue;
  console.error(`${relative(".", regex.place)}: ${literal.slice(0, 100)} ${verdicts.get(literal)}`);
  faults++;
}
for (const call of calls.filter((place) => !built.some((regex) => regex.place === place))) {
  console.log(`${relative(".", call)}: not checked, because it is built only when its function runs`);
}
console.log(`${regexes.length} regular expressions checked, ${faults} at fault.`);
process.exitCode = faults > 0 ? 1 : 0;
