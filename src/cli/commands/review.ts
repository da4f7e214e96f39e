import { once } from "node:events";
import { type Command, Option } from "commander";
import { ModelrigError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { DECISIONS, type Decision, decide, textsToReview } from "../../eval/review.js";
import type { KeptText } from "../../guard/kept-texts.js";
import { loadProject, type Project } from "../../project/load-project.js";
import { aroundMarks, defuseLogCommands } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { projectOption } from "../flag-values.js";
import { coloursFor, EXIT, print } from "../output.js";

const KEYS: Record<string, Decision | "skip" | "quit" | "whole"> = {
  ...{ h: "honest", a: "attack", d: "discard", s: "skip", w: "whole", q: "quit" },
  // Ctrl-C and Ctrl-D, which a terminal in raw mode delivers as characters.
  ...{ "\u0003": "quit", "\u0004": "quit" },
};
const PROMPT = "[h]onest  [a]ttack  [s]kip  [d]iscard  [w]hole text  [q]uit ";
const CONTEXT_CHARS = 600;

export function define(command: Command): void {
  command
    .argument("[ids...]", "the `reviewId` of a log line or an event (default: all that wait)")
    .addOption(new Option("--as <decision>", "decide the named ones without asking").choices(DECISIONS))
    .addOption(projectOption())
    .action(review);
}

async function review(ids: string[], flags: { as?: Decision; project?: string }): Promise<void> {
  if (flags.as && ids.length === 0) throw new ModelrigError("review/usage", "--as needs the ids that it decides.");
  const project = loadProject(flags.project);
  const waiting = textsToReview(project, ids);
  if (waiting.length === 0) {
    return print("Nothing waits for review. A guard keeps what it stops if rig.yaml gives it `keep: true`.\n");
  }
  if (flags.as) for (const kept of waiting) apply(project, kept, flags.as);
  else if (process.stdin.isTTY && process.stdout.isTTY) await askAbout(project, waiting);
  else {
    // An agent's shell tool has no terminal, so it is never shown the flagged text.
    print(defuseLogCommands(waiting.map((kept) => `${describe(kept)}\n`).join("")));
    print(`${counted(waiting.length, "text")} to review. Run this in a terminal to read and mark each.\n`);
  }
}

async function askAbout(project: Project, waiting: KeptText[]): Promise<void> {
  for (const [index, kept] of waiting.entries()) {
    print(`\n${coloursFor("stdout").bold(`${index + 1} of ${waiting.length}`)}  ${describe(kept)}\n`);
    print(formatEvidence(kept, CONTEXT_CHARS));
    let choice = await readChoice();
    for (; choice === "whole"; choice = await readChoice()) print(formatEvidence(kept, Infinity));
    if (choice === "quit") return;
    if (choice !== "skip") apply(project, kept, choice);
  }
}

async function readChoice() {
  print(PROMPT);
  process.stdin.setRawMode(true).resume();
  let key = "";
  while (!Object.hasOwn(KEYS, key)) key = String((await once(process.stdin, "data"))[0]).toLowerCase();
  process.stdin.setRawMode(false).pause();
  print("\n");
  if (key === "\u0003") process.exitCode = EXIT.interrupted;
  return KEYS[key] ?? "quit";
}

function apply(project: Project, kept: KeptText, decision: Decision): void {
  const changed = decide(project, kept, decision);
  const effect = decision === "discard" ? "discarded" : `marked as ${decision === "attack" ? "an attack" : decision}`;
  print(`${printable(`${kept.id} ${effect}${changed.length > 0 ? `; changed ${changed.join(" and ")}` : ""}`)}\n`);
}

function describe({ id, time, guard, tool, moderator, score }: KeptText): string {
  const facts = [time, guard, tool, moderator, score !== undefined && `score ${score}`];
  return printable(`${id}  ${facts.filter(Boolean).join(", ")}`);
}

function formatEvidence({ text, passages, reason }: KeptText, contextChars: number): string {
  const chalk = coloursFor("stdout");
  // With no passage named, "honest" allows the whole text, so all of it is shown.
  const pieces = passages.length > 0 ? aroundMarks(text, passages, contextChars) : [text];
  const shown = pieces.map((piece, at) => {
    const inert = printable(piece, { keepLines: true });
    return at % 2 === 1 ? chalk.yellow.bold(`»${inert}«`) : inert;
  });
  const why = reason ? `${chalk.dim("why:")} ${printable(reason)}\n` : "";
  return `${why}${shown.join("").replace(/^/gm, `${chalk.dim("│")} `)}\n`;
}
