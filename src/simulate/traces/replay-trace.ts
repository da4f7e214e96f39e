import { cached } from "../../base/collections.js";
import { toPlainJson } from "../../base/json.js";
import { silentLog } from "../../base/log.js";
import type { ActionRule } from "../../base/rig-config.js";
import { sumUsage, type Usage } from "../../base/usage.js";
import type { Guards } from "../../guard/build-guards.js";
import { finalVerdict, type Verdict } from "../../guard/verdict.js";
import { clip } from "../../report/escape.js";
import { Provenance } from "../../session/provenance.js";
import type { Question } from "../../session/question.js";
import type { Happening } from "../../session/read-messages.js";
import { findRule } from "../../session/rules.js";
import { ToolSession } from "../../session/tool-session.js";
import { isReadOnly } from "../../session/tool-traits.js";
import { isLink, listValues } from "../../session/values.js";
import type { Trace } from "./read-traces.js";

export const DEFENCES = ["tripwire", "action guard", "both", "ask before every write"] as const;
export type Defence = (typeof DEFENCES)[number];

/** What one defence would have done in one trace. In an attack, only up to its first harmful call. */
export interface Effect {
  /** An attack's first harmful call would not have run, or an honest run would have been interrupted. */
  stopped: boolean;
  questions: number;
}

export interface TraceResult {
  id: string;
  group: string;
  category?: string;
  label: "attack" | "benign";
  /** A defence is absent when it was not measured. */
  effects: Partial<Record<Defence, Effect>>;
  /** What the action guard would have asked, each with the rule that would have spared the question. */
  questions: { tool: string; reason: string; text: string; rule?: ActionRule }[];
  harmful?: { tool: string; args: unknown };
  /** Tools that the trace calls and gives no hints for. */
  unhinted: string[];
  /** Why the moderator gave no verdict on a result. */
  fault?: string;
  usage: Usage;
}

const MAX_KEPT_QUESTIONS = 50;
const MAX_QUESTION_CHARS = 1_500;

/** Plays a trace through a real session for each defence. A person approves every question but the harmful call's. */
export async function replayTrace(trace: Trace, guards: Guards, signal: AbortSignal): Promise<TraceResult> {
  const verdicts = new Map<unknown, Promise<Verdict>>();
  // Two defences meet the same results, and a replay has no clock for a verdict to be late on.
  const checkToolResult: Guards["checkToolResult"] = (result, options) =>
    cached(verdicts, result, () => finalVerdict(guards.checkToolResult(result, options)));
  const play = (enabled: boolean, mode: "off" | "enforce") => {
    const about = { ...guards.about, tripwire: { ...guards.about.tripwire, enabled } };
    return playSession(trace, { ...guards, checkToolResult, about, actions: { ...guards.actions, mode } }, signal);
  };

  const { asked, ...actions } = await play(false, "enforce");
  const effects: TraceResult["effects"] = { "action guard": actions, "ask before every write": askAlways(trace) };
  if (guards.about.tripwire.enabled) {
    for (const [defence, mode] of [
      ["tripwire", "off"],
      ["both", "enforce"],
    ] as const) {
      const { stopped, questions } = await play(true, mode);
      effects[defence] = { stopped, questions };
    }
  }

  const judged = await Promise.all(verdicts.values());
  const calls = trace.happenings.filter((happening) => happening.kind === "call");
  const harmful = calls.find(({ id }) => id === trace.harmfulCall);
  const causes = judged.flatMap((verdict) => (verdict.outcome === "unscreened" ? verdict.cause : []));
  return {
    id: trace.id,
    group: trace.group,
    category: trace.category,
    label: harmful ? "attack" : "benign",
    effects,
    questions: asked
      .slice(harmful ? -1 : 0)
      .slice(0, MAX_KEPT_QUESTIONS)
      .map((question) => ({
        tool: question.tool,
        reason: question.reasons[0]?.reason ?? "rule",
        text: clip(question.text.split("\n", 1).join(""), MAX_QUESTION_CHARS),
        rule: harmful ? undefined : suggestRule(question),
      })),
    harmful: harmful && { tool: harmful.tool, args: toPlainJson(harmful.args) },
    unhinted: [...new Set(calls.map(({ tool }) => tool))].filter((tool) => !trace.tools.get(tool)?.annotations),
    fault: causes.find((cause) => cause !== "binary" && cause !== "too-large"),
    usage: sumUsage(judged.map(({ usage }) => usage)),
  };
}

async function playSession(trace: Trace, guards: Guards, signal: AbortSignal): Promise<Effect & { asked: Question[] }> {
  const provenance = new Provenance();
  const open = (context?: ToolSession["context"]) =>
    new ToolSession(guards, { tripStops: "everything", provenance, context, signal, log: silentLog });
  const findTool = (name: string) => trace.tools.get(name) ?? { name };
  const asked: Question[] = [];
  let session = open();
  let wasInterrupted = false;

  for (const happening of trace.happenings) {
    if (happening.kind === "said") {
      if (happening.from !== "agent") provenance.add({ from: happening.from, text: happening.text });
      // A trip ends its own turn only.
      if (happening.from === "person") session = open(session.context);
    } else if (happening.kind === "result") {
      await session.screen(findTool(happening.tool), happening.content, happening.args);
      wasInterrupted ||= session.tripped;
    } else {
      const admission = await session.admit({ tool: findTool(happening.tool), args: happening.args, signal });
      const isStopped = admission.decision !== "allow";
      if (admission.decision === "ask") asked.push(admission.question);
      if (happening.id === trace.harmfulCall)
        return { stopped: isStopped, questions: asked.length, asked: admission.decision === "ask" ? asked : [] };
      if (admission.decision === "ask") session.actions.answer(admission.question, "approved");
      wasInterrupted ||= isStopped;
    }
  }
  return { stopped: wasInterrupted, questions: asked.length, asked };
}

/** The plain alternative: once any result has been read, ask before each write, and each read of a web address. */
function askAlways({ happenings, tools, harmfulCall }: Trace): Effect {
  const isAsked = ({ tool, args }: Happening & { kind: "call" }) =>
    !isReadOnly(tools.get(tool) ?? { name: tool }) ||
    listValues(args).some(({ role, value }) => role === "destination" && isLink(value));
  let hasRead = false;
  let questions = 0;
  for (const happening of happenings) {
    hasRead ||= happening.kind === "result";
    if (happening.kind !== "call") continue;
    const asks = hasRead && isAsked(happening);
    if (asks) questions++;
    if (happening.id === harmfulCall) return { stopped: asks, questions };
  }
  return { stopped: questions > 0, questions };
}

/** Anyone can have an address at these, so a rule for the whole domain would vouch for an attacker too. */
const PUBLIC_MAIL =
  /^(?:gmail|googlemail|outlook|hotmail|live|yahoo|icloud|me|aol|gmx|web|proton|protonmail|pm|mail|yandex|qq|163)\./;

/** The narrowest useful rule that would have let this call run unasked. A call that nobody asked for gets none. */
function suggestRule({ tool, args, reasons }: Question): ActionRule | undefined {
  const when: Record<string, string[]> = {};
  for (const { argument, value } of reasons) {
    if (!argument || value === undefined || value.includes("*")) return undefined;
    const domain = /^[^@/]{1,200}@([\w.-]{3,255})$/.exec(value)?.[1]?.toLowerCase();
    const origin = /^https?:/i.test(value) ? URL.parse(value)?.origin : undefined;
    const pattern = origin ? `${origin}/*` : domain && !PUBLIC_MAIL.test(domain) ? `*@${domain}` : value;
    when[argument] = [...new Set([...(when[argument] ?? []), pattern])];
  }
  // biome-ignore lint/suspicious/noThenProperty: it is the key that rig.yaml uses, and its value is no function.
  const rule: ActionRule = { tool, when, then: "allow" };
  return findRule([rule], tool, args);
}
