import type { Problem } from "../base/errors.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { VARIABLE_NAME } from "./route-schema.js";
import { CAPABILITIES, type Capability, type InlinePart, type Template, type TemplatePart } from "./template.js";

export interface TemplateProblem {
  problem: Problem;
  start: number;
  end: number;
}

const MAX_REPORTED = 50;

// No part of a tag can hold `{`, so a failed match ends before the next one starts.
const TAG = new RegExp(`\\{\\{[ \\t]*(?:(${VARIABLE_NAME})[ \\t]*|([#/^>!][^{}\\n]*))\\}\\}`, "gu");
const OPENING = /^#(if|unless)[ \t]+capability\.(\S+)$/;

/** Braces that form no tag, such as those of a JSON example, stay as they are. */
export function parseTemplate(
  text: string,
  declared: ReadonlySet<string>,
): { template: Template; problems: TemplateProblem[] } {
  const parts: TemplatePart[] = [];
  const problems: TemplateProblem[] = [];
  const open: { keyword: string; tag: RegExpExecArray; parts: InlinePart[] }[] = [];
  let position = 0;

  const add = (part: InlinePart) => (open.at(-1)?.parts ?? parts).push(part);
  const addTextUpTo = (end: number) => end > position && add({ kind: "literal", text: text.slice(position, end) });
  const report = (tag: RegExpExecArray, code: string, message: string, why: string, fix: string) => {
    const problem: Problem = { severity: "error", code: `prompt/${code}`, message, why, fix };
    problems.push({ problem, start: tag.index, end: tag.index + tag[0].length });
  };
  const reportBlock = (tag: RegExpExecArray, message: string) => {
    const fix = "use `{{#if capability.X}}…{{/if}}` or `{{#unless capability.X}}…{{/unless}}`, one at a time";
    report(tag, "bad-block", message, "the tag would reach the model as text.", fix);
  };

  for (const tag of text.matchAll(TAG)) {
    if (problems.length >= MAX_REPORTED) break;
    addTextUpTo(tag.index);
    position = tag.index + tag[0].length;
    const [, name, directive = ""] = tag;

    if (name === "else" && !declared.has(name)) {
      reportBlock(tag, "templates have no `{{else}}`");
    } else if (name !== undefined) {
      add({ kind: "variable", name });
      if (declared.has(name)) continue;
      const likely = suggest(name, [...declared]);
      const fix = likely ? `did you mean \`${likely}\`?` : `add \`${name}\` to \`prompt.variables\``;
      report(tag, "undeclared-variable", `\`${name}\` is not declared`, "only a declared variable has a tier.", fix);
    } else if (directive.startsWith("/")) {
      if (open.pop()?.keyword !== directive.slice(1).trim()) reportBlock(tag, "this tag closes no matching block");
    } else if (!directive.startsWith("#")) {
      reportBlock(tag, "templates have no comments, partials or sections");
    } else {
      const [, keyword, capability] = OPENING.exec(directive.trimEnd()) ?? [];
      const block = { keyword: keyword ?? directive.slice(1).split(/\s/, 1).join(""), tag, parts: [] };
      if (capability === undefined) reportBlock(tag, "a block can only test a capability");
      else if (open.length > 0) reportBlock(tag, "blocks cannot be nested");
      else if (isCapability(capability)) {
        parts.push({ kind: "conditional", capability, when: keyword === "if", parts: block.parts });
      } else {
        const why = "the block's condition would never be true.";
        report(
          tag,
          "unknown-capability",
          `unknown capability \`${capability}\``,
          why,
          didYouMean(capability, CAPABILITIES),
        );
      }
      open.push(block);
    }
  }
  addTextUpTo(text.length);
  if (open[0] && problems.length < MAX_REPORTED) reportBlock(open[0].tag, "this block is never closed");
  return { template: { text, parts }, problems };
}

function isCapability(name: string): name is Capability {
  return (CAPABILITIES as readonly string[]).includes(name);
}
