import type { ChalkInstance } from "chalk";
import { stringifyJson } from "../base/json.js";
import type { ScreenReceipt } from "../base/screen-policy.js";
import { TIERS } from "../base/screen-policy.js";
import { printable } from "../base/text.js";
import { formatJson } from "../report/escape.js";
import { counted, formatDuration, formatUsage } from "../report/format.js";
import { DIRECTIVE, ENVELOPE_TOOL, ENVELOPE_TURNS } from "../run/build-request.js";
import type { Preview } from "../run/preview-route.js";
import type { RunResult } from "../run/run-route.js";
import type { Passage } from "../screen/assemble.js";
import type { RunMeta } from "../store/inference.js";

/** The answer alone where there is nothing else, so that it can be piped. */
export function formatAnswer({ output, tool_calls }: RunResult): string {
  const text = typeof output === "string" ? `${printable(output.replaceAll("\r\n", "\n"), { keepLines: true })}\n` : "";
  const calls = tool_calls.map(
    ({ name, args }) => `${printable(`tool call (not run): ${name} ${stringifyJson(args)}`)}\n`,
  );
  return [text || (output === null ? "" : formatJson(output)), ...calls].join("");
}

/** What happened, for stderr. */
export function formatMeta(meta: RunMeta, citations: RunResult["citations"], chalk: ChalkInstance): string {
  const { model, attempts, usage, latency_ms, grounding, screen } = meta;
  const rows: [label: string, text: string][] = [];
  if (model) {
    const time = latency_ms === null ? "" : `, ${formatDuration(latency_ms)}`;
    rows.push(["model", `${model}: ${formatUsage(usage)}${time}`]);
  }
  if (attempts.length > 1) rows.push(["attempts", attempts.map((each) => `${each.model} ${each.outcome}`).join(", ")]);
  if (grounding) {
    const dropped = model ? `, ${counted(grounding.citations_dropped, "citation")} dropped` : "";
    rows.push(["grounding", `${grounding.assembly}, ${counted(grounding.sources, "source")}${dropped}`]);
  }
  for (const { url } of citations) rows.push(["cites", url]);
  rows.push(["screen", screen ? describeReceipt(screen) : "off"]);
  for (const { count, type, source, detector } of screen?.findings ?? []) {
    rows.push(["found", `${count} × ${type} in ${source} (${detector})`]);
  }
  if (screen?.degraded) rows.push(["degraded", `${screen.degraded_detectors.join(", ")} did not run`]);
  return rows.map(([label, text]) => `${chalk.dim(label.padEnd(10))}${printable(text)}\n`).join("");
}

function describeReceipt(receipt: ScreenReceipt): string {
  const { mode, mask, risk_bucket, action, enforce_action, withheld_segments, quarantined_tool_calls } = receipt;
  return [
    `${mode} · mask: ${mask} · risk ${risk_bucket}, action ${action}`,
    receipt.identifiers !== "none" && `identifiers ${receipt.identifiers}`,
    enforce_action !== action && `enforce would ${enforce_action}`,
    withheld_segments > 0 && `${counted(withheld_segments, "segment")} withheld`,
    quarantined_tool_calls > 0 && `${counted(quarantined_tool_calls, "tool call")} removed`,
    receipt.canary_leaked && "canary leaked",
  ]
    .filter(Boolean)
    .join(", ");
}

/** The request, turn by turn. A gutter names each line's least trusted tier, for terminals without colour. */
export function formatPreview(preview: Preview, chalk: ChalkInstance): string {
  const { model, delivery, search_query, request, prompt } = preview;
  const paint = { trusted: chalk.green, semi: chalk.yellow, untrusted: chalk.red };
  const section = (title: string, passages: readonly Passage[]) => {
    const lines: Passage[][] = [[]];
    for (const { tier, text } of passages) {
      text.split("\n").forEach((part, index) => {
        if (index > 0) lines.push([]);
        if (part) lines.at(-1)?.push({ tier, text: part });
      });
    }
    const drawn = lines.map((line) => {
      const lowest = TIERS.findLast((tier) => line.some((part) => part.tier === tier));
      const text = line.map(({ tier, text }) => paint[tier](printable(text, { keepLines: true }))).join("");
      return `${chalk.dim(`${(lowest ?? "").padStart(9)} │`)} ${text}`.trimEnd();
    });
    return [chalk.bold(title), ...drawn, ""].join("\n");
  };
  const trusted = (text: string): Passage => ({ tier: "trusted", text });
  const inEnvelope = delivery === "tool_result" && prompt.block.length > 0;
  const inTurn = !inEnvelope && prompt.block.length > 0 ? [trusted("\n\n"), ...prompt.block] : [];
  const { tools = [], outputSchema, maxOutputTokens } = request;

  return [
    `Dry run for ${chalk.bold(printable(model))}. No model or search provider was called.\n`,
    search_query !== null &&
      section("search query (its results would be added; pass --search to see them in place)", [
        { tier: "semi", text: search_query },
      ]),
    section("system", prompt.system),
    inEnvelope && section("user", [trusted(ENVELOPE_TURNS.before)]),
    inEnvelope && section("assistant (synthetic)", [trusted(`calls ${ENVELOPE_TOOL.name}`)]),
    inEnvelope && section("tool result", prompt.block),
    section("user", [trusted(inEnvelope ? ENVELOPE_TURNS.after : DIRECTIVE), ...inTurn]),
    tools.length > 0 && section("tools", [trusted(tools.map((tool) => stringifyJson(tool)).join("\n"))]),
    outputSchema && section("output schema", [trusted(stringifyJson(outputSchema))]),
    `At most ${counted(maxOutputTokens, "output token")}.\n`,
  ]
    .filter(Boolean)
    .join("\n");
}
