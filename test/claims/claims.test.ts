import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/main.js";
import { ROOT } from "../support/cli.js";
import { overclaims } from "./overclaims.js";

const pages = [
  ...readdirSync(ROOT).filter((name) => name.endsWith(".md")),
  ...readdirSync(join(ROOT, "docs"), { recursive: true })
    .filter((name) => /\.(?:md|html|txt)$/.test(name))
    .map((name) => join("docs", name)),
];
const commands = (await createProgram([])).commands.map((command) => command.name());

function helpOf(command) {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return [help, ...command.commands.map(helpOf)].join("\n\n");
}

test.each([...pages, "package.json"])("%s stays under the claim ceiling", (page) => {
  expect(overclaims(readFileSync(join(ROOT, page), "utf8"))).toEqual([]);
});

test.each(commands)("the help of `%s` stays under the claim ceiling", async (name) => {
  const help = helpOf(await createProgram([name]));
  expect(help).toContain(`Usage: modelrig ${name}`);
  expect(overclaims(help)).toEqual([]);
});

test.each([
  ["compliance", "modelrig is **HIPAA-compliant**."],
  ["compliance", "Your routes comply\nwith HIPAA."],
  ["compliance", "It meets the Safe Harbor standard, and is not slow."],
  ["de-identification", "It de-identifies clinical notes."],
  ["de-identification", "No setup is needed for de-identified output."],
  ["absolute", "Masking removes all PHI."],
  ["absolute", "It erases PHI."],
  ["absolute", "One line makes your patient data safe."],
  ["absolute", "PHI never leaves your network."],
  ["absolute", "Scrub it to nothing."],
  ["detects-all", "It detects all 18 Safe Harbor identifiers."],
  ["unsourced figure", "Recall is 99.1% for dates."],
  ["unsourced figure", "Measured on synthetic PHI.\n\nWe reach 98% coverage."],
  ["unsourced figure", "Results:\n\n| class | recall |\n|---|---|\n| dates | 99% |"],
])("the lint can fail: %s in %j", (rule, text) => {
  expect(overclaims(text).map((problem) => problem.split(":")[0])).toContain(rule);
});

test.each([
  "PII/PHI screening with published detector coverage",
  "recall is measured on synthetic PHI, not assumed",
  "deterministic identifiers in-process; names/addresses via a customer-run sidecar",
  "measured coverage, not a compliance guarantee",
  "It makes no claim of HIPAA compliance or de-identification.",
  "Masking does not de-identify a text.",
  "Recall is 89%, measured on synthetic PHI.",
  "Measured on synthetic PHI:\n\n| class | recall |\n|---|---|\n| dates | 99% |",
])("allows %j", (text) => {
  expect(overclaims(text)).toEqual([]);
});
