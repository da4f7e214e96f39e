import { tmpdir } from "node:os";
import { join } from "node:path";
import { groupBy } from "../../base/collections.js";
import { type ShellStep, SUBSTITUTED } from "./shell-steps.js";

const ASSIGNMENT = /^(\w{1,100})=(.*)$/s;
/** `$name`, `${name}`, or `${name%.suffix}`, which leaves a path in its folder. */
const USE = /\$(?:(\w{1,100})|\{(\w{1,100})(?:%\.(?:\*|\w{1,20}))?\})/g;
/** A word by which `read`, `declare`, `+=` and their like may set a variable. */
const NAMING = /^(\w{1,100})(?:$|\+?=|\[)/;
/** The shell changes these by itself, or splits words by them. */
const SHELLS_OWN = /^(?:HOME|PWD|OLDPWD|TMPDIR|PATH|REPLY|IFS|_|\d{1,100})$/;
/** A step within one of these may never run. */
const OPENS_BLOCK = /^(?:if|case|while|until|for|select|function|\{)$/;

/** Fills in the variables that the command itself is sure to have set, and sets only once. All others stay unknown. */
export function withVariables(steps: readonly ShellStep[]): readonly ShellStep[] {
  if (steps.some(({ words }) => words.some((word) => /^(?:eval$|IFS=)/.test(word)))) return steps;
  const namings = groupBy(
    steps.flatMap(({ words }) => words.flatMap((word) => NAMING.exec(word)?.[1] ?? [])),
    String,
  );
  const values = new Map<string, string>();
  /** Set after `&&`, and so certain only until that chain ends. */
  const chained: string[] = [];
  /** Certain only until their loop ends. */
  const looping: string[] = [];
  let isInBlock = false;
  const fill = (word: string) => word.replace(USE, (use, plain, braced) => values.get(plain ?? braced) ?? use);

  return steps.map((step, index) => {
    const { follows, isInSubshell } = step;
    if (follows === "&") values.clear();
    if (step.words[0] === "done") chained.push(...looping.splice(0));
    if (follows !== "&&" && follows !== "|" && !isMktemp(step))
      for (const name of chained.splice(0)) values.delete(name);
    const filled = { ...step, words: step.words.map(fill), outputs: step.outputs.map(fill) };
    const isSure = !isInBlock && !isInSubshell && follows !== "||";
    for (const [name, value] of isSure ? listAssignments(filled.words, steps[index - 1]) : []) {
      // A value with a space in it would be split into several words.
      if (namings.get(name)?.length !== 1 || SHELLS_OWN.test(name) || /[\s$]/.test(value)) continue;
      values.set(name, value);
      if (step.words[0] === "for") looping.push(name);
      else if (follows === "&&") chained.push(name);
    }
    isInBlock ||= OPENS_BLOCK.test(step.words[0] ?? "");
    return filled;
  });
}

/** Whether the step is all there is in `$(mktemp)` or `$(mktemp -d)`. */
function isMktemp(step: ShellStep | undefined): boolean {
  return step?.follows === "" && step.isInSubshell && /^mktemp(?: -d)?$/.test(step.words.join(" "));
}

/** `before` is the step that ran last, and so the one whose output `$(…)` stands for. */
function listAssignments(words: string[], before: ShellStep | undefined): [name: string, value: string][] {
  const [first, name = "", third, ...items] = words;
  if (first === "for" && third === "in") {
    // One path or pattern can stand for every round of the loop.
    return [[name, items.join(" ")]];
  }
  const assignments = words.slice(first === "export" ? 1 : 0).map((word) => ASSIGNMENT.exec(word));
  const isScratch = assignments.length === 1 && isMktemp(before);
  // Before a program's name, an assignment holds only inside that program.
  return assignments.every((each) => each !== null)
    ? assignments.map(([, key = "", value = ""]) => [
        key,
        value === SUBSTITUTED && isScratch ? join(tmpdir(), "new") : value,
      ])
    : [];
}
