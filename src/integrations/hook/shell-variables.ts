import { tmpdir } from "node:os";
import { join } from "node:path";
import { type ShellStep, SUBSTITUTED } from "./shell-steps.js";

const ASSIGNMENT = /^(\w{1,100})=(.*)$/s;
/** `$name`, `${name}`, or `${name%suffix}`, which leaves a path in its folder. */
const USE = /\$(?:(\w{1,100})|\{(\w{1,100})(?:%\.\*|%\.?\w{1,20})?\})/g;
/** These are set before the command begins, and an assignment to one may never run. */
const INHERITED = new Set(["HOME", "PWD", "TMPDIR", "PATH"]);

/** Fills in the variables that the command itself sets. One that it sets twice stays unknown, as do all others. */
export function withVariables(steps: readonly ShellStep[]): ShellStep[] {
  const values = new Map<string, string | undefined>();
  const fill = (word: string) => word.replace(USE, (use, plain, braced) => values.get(plain ?? braced) ?? use);
  return steps.map((step, index) => {
    const words = step.words.map(fill);
    const filled = { ...step, words, outputs: step.outputs.map(fill) };
    for (const [name, value] of listAssignments(words, steps[index - 1])) {
      // A value with a space in it would be split into several words.
      const isKnown = !values.has(name) && !INHERITED.has(name) && !/[\s$]/.test(value);
      values.set(name, isKnown ? value : undefined);
    }
    return filled;
  });
}

/** `before` is the step that ran last, and so the one whose output `$(…)` stands for. */
function listAssignments(words: string[], before: ShellStep | undefined): [name: string, value: string][] {
  const [first, name = "", third, ...items] = words;
  if (first === "for" && third === "in") {
    // One path or pattern can stand for every round of the loop.
    return [[name, items.join(" ")]];
  }
  const assignments = words.slice(first === "export" ? 1 : 0).map((word) => ASSIGNMENT.exec(word));
  const isScratch = /^mktemp(?: -d)?$/.test(before?.words.join(" ") ?? "");
  // Before a program's name, an assignment holds only inside that program.
  return assignments.every((each) => each !== null)
    ? assignments.map(([, key = "", value = ""]) => [
        key,
        value === SUBSTITUTED && isScratch ? join(tmpdir(), "new") : value,
      ])
    : [];
}
