import type { ChalkInstance } from "chalk";
import type { TurnResult, TurnStep } from "../../agent/turn-result.js";
import { type Log, stderrLog } from "../../base/log.js";
import { printable } from "../../base/text.js";
import type { Evidence } from "../../guard/verdict.js";
import { defuseLogCommands, inertJson } from "../../report/escape.js";
import type { Trip } from "../../session/tool-session.js";
import { coloursFor } from "../output.js";

/** A turn for a person. Evidence quotes the flagged text, so it is left out where the output may be a log. */
export function formatTurn(result: TurnResult, chalk: ChalkInstance, { withEvidence }: { withEvidence: boolean }) {
  const { text, withheld, held, blocked, cooldownUntil, stopReason, outcome, fault } = result;
  const quote = (evidence: Evidence | undefined) =>
    evidence && withEvidence
      ? [
          `  ${chalk.dim("excerpt:")} ${printable(evidence.excerpt)}`,
          `  ${chalk.dim("reason:")}  ${printable(evidence.reason)}`,
        ]
      : [];

  const lines = withheld.flatMap((trip) => [
    `${chalk.red.bold("Withheld:")} ${describeTrip(trip)}`,
    ...quote(trip.evidence),
  ]);
  for (const { tool, answer, reasons, text: question } of held) {
    if (answer === "approved") continue;
    const heading = answer === "detected" ? chalk.yellow("Would be held:") : chalk.red.bold("Not run:");
    const brief = printable(`${tool} (${reasons[0]?.reason}, ${answer})`);
    // Whoever declined has seen the question already.
    lines.push(`${heading} ${withEvidence && (answer === "unanswered" || answer === "detected") ? question : brief}`);
  }
  if (text) lines.push(printable(text, { keepLines: true }));
  lines.push(...quote(blocked?.evidence));
  if (cooldownUntil !== undefined) {
    lines.push(chalk.yellow(`Messages are refused until ${new Date(cooldownUntil).toLocaleTimeString()}.`));
  }
  if (outcome === "needs-attention") {
    const wasGated = result.toolCalls.some(({ refusal }) => refusal === "unscreened");
    const refused = wasGated
      ? "a write was refused after a result that could not be checked"
      : "a held call did not run";
    const why = withheld.length > 0 ? stopReason : refused;
    lines.push(chalk.red(`Needs attention: ${why}.`));
  } else if (outcome === "error") {
    lines.push(chalk.dim(`Stopped: ${stopReason}${fault ? ` (${fault})` : ""}.`));
  }
  return defuseLogCommands(lines.map((line) => `${line}\n`).join(""));
}

function describeTrip({ tool, source, late, outcome }: Trip): string {
  const what = tool === "webhook" ? "the webhook's payload" : `the result of ${tool}`;
  const notes = [
    ...(outcome === "unconfirmed" ? ["flagged, and the second check failed"] : []),
    ...(late ? ["the model had already read it"] : []),
  ];
  return printable(`${what}${source ? `, from ${source}` : ""}${notes.map((note) => ` (${note})`).join("")}`);
}

/** A turn for a program, on one line. It holds no evidence and no tool's result. */
export function turnAsJson(result: TurnResult): string {
  const { conversation, text, outcome, stopReason, withheld, blocked, cooldownUntil, fault, toolCalls, usage } = result;
  const usageOf = ({ calls, inputTokens, outputTokens, costUsd }: typeof usage.agent) => ({
    calls,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cost_usd: costUsd,
  });
  const json = JSON.stringify({
    kind: "agent",
    version: 1,
    conversation: conversation.id,
    outcome,
    stop_reason: stopReason,
    text,
    withheld: withheld.map(({ evidence: _evidence, ...trip }) => trip),
    held: result.held.map(({ tool, answer, reasons }) => ({
      tool,
      answer,
      reasons: reasons.map(({ reason }) => reason),
    })),
    blocked: blocked?.category,
    cooldown_until: cooldownUntil && new Date(cooldownUntil).toISOString(),
    fault,
    tool_calls: toolCalls.map(({ name, status, refusal }) => ({ name, status, refusal })),
    usage: { agent: usageOf(usage.agent), moderator: usageOf(usage.moderator) },
  });
  return `${inertJson(json)}\n`;
}

/** The turn's own report says these in full. */
const REPORTED = new Set(["tool-output-tripwire", "moderation-block", "moderation-cooldown", "action-held"]);

/** What happens during a turn, on stderr: short lines for a person at a terminal, and otherwise the coded log. */
export function showActivity(endLine?: () => void): {
  log: Log;
  onStep(step: TurnStep): void;
  note(text: string): void;
} {
  if (!process.stderr.isTTY) return { log: stderrLog, onStep() {}, note() {} };
  const chalk = coloursFor("stderr");
  const write = (line: string) => {
    endLine?.();
    process.stderr.write(`${line}\n`);
  };
  return {
    log({ level, code, cause, tool }) {
      if (level === "info" || REPORTED.has(code)) return;
      write(chalk.yellow(printable(`! ${code}${tool ? `: ${tool}` : ""}${cause ? ` (${cause})` : ""}`)));
    },
    onStep(step) {
      // A tool's line or a question follows.
      if (step.kind === "model" && step.toolCalls > 0) endLine?.();
      if (step.kind === "tool")
        write(chalk.dim(printable(`· ${step.name}${step.status === "ok" ? "" : ` (${step.status})`}`)));
    },
    note: (text) => write(chalk.dim(printable(text))),
  };
}

/** Prints an answer piece by piece, with the same escapes as if it had come whole. */
export function answerPrinter(write: (text: string) => void) {
  let line = "";
  let printedChars = 0;
  let hasEndedLine = false;

  function show(text: string): void {
    const escaped = defuseLogCommands(printable(text, { keepLines: true }));
    if (escaped.length > printedChars) write(escaped.slice(printedChars));
    printedChars = escaped.length - (escaped.lastIndexOf("\n") + 1);
    line = line.slice(line.lastIndexOf("\n") + 1);
  }

  return {
    onText(piece: string) {
      line += hasEndedLine ? piece.replace(/^\n/, "") : piece;
      hasEndedLine = false;
      // What follows a colon or half a character decides how it is shown.
      const isUndecided = line.slice(line.lastIndexOf("\n") + 1).trimStart() === ":" || /[\ud800-\udbff]$/.test(line);
      show(isUndecided ? line.slice(0, -1) : line);
    },
    /** Makes room for a line of ours. */
    endLine() {
      if (line === "") return;
      line += "\n";
      show(line);
      hasEndedLine = true;
    },
  };
}
