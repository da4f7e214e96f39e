import { Chalk } from "chalk";
import { clip, clipAroundMarks, markdownBlock, markdownSummary, markdownText } from "./escape.js";
import { counted, formatCaseHeading, formatCell, formatNumber, isNumberColumn, toEstimate } from "./format.js";
import { worstFirst } from "./gate.js";
import type { CaseRow, Cell, Check, Report, Section, Status } from "./report.js";
import { renderTimeline } from "./terminal/render-text.js";

/** Under the 65,536 characters of a pull-request comment, and far under a step summary's 1 MiB. */
export const MARKDOWN_BYTES = 60_000;

const MARKS: Record<Status, string> = { passed: "✅", failed: "❌", inconclusive: "⚠️" };
const VERDICTS: Record<Status, string> = { passed: "Passed", failed: "Failed", inconclusive: "Inconclusive" };

/** Tried in order until the report fits. Cases go first, and what is left out is always counted. */
const ALLOWANCES = [
  { rows: 100, cases: 25, chars: 1_000 },
  { rows: 100, cases: 10, chars: 600 },
  { rows: 30, cases: 5, chars: 600 },
  { rows: 10, cases: 0, chars: 300 },
];

type Allowance = (typeof ALLOWANCES)[number];

/** GitHub-flavoured Markdown, of at most `MARKDOWN_BYTES`. */
export function renderMarkdown(report: Report): string {
  for (const allowance of ALLOWANCES) {
    const markdown = paragraphs([
      ...verdict(report),
      checkList(report.checks, allowance),
      ...report.sections.map((section) => table(section, allowance)),
      wrongCases(report.cases, allowance),
      report.notes.map((note) => `- ${markdownText(clip(note, allowance.chars))}`).join("\n"),
    ]);
    if (Buffer.byteLength(markdown) < MARKDOWN_BYTES) return `${markdown}\n`;
  }
  return `${paragraphs([...verdict(report), "The rest is too long for Markdown. The HTML report holds it."])}\n`;
}

function paragraphs(blocks: readonly string[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

function verdict({ status, statusLabel, title, headline, next }: Report): string[] {
  return [
    `## ${statusLabel ?? `${MARKS[status]} ${VERDICTS[status]}`}: ${markdownText(clip(title, 300))}`,
    markdownText(clip(headline, 1_000)),
    next ? `**Next:** ${markdownText(clip(next, 1_000))}` : "",
  ];
}

function checkList(checks: readonly Check[], { chars }: Allowance): string {
  const line = ({ name, status, detail }: Check) =>
    `- ${MARKS[status]} ${markdownText(clip(`${name}: ${detail}`, chars))}`;
  return worstFirst(checks).map(line).join("\n");
}

function table({ title, columns, rows, detail }: Section, allowance: Allowance): string {
  if (rows.length === 0) return "";
  const shown = rows.slice(0, allowance.rows);
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const lines = [
    line(columns.map((column) => cellText(column, allowance))),
    line(columns.map((_, column) => (isNumberColumn(shown, column) ? "--:" : "---"))),
    ...shown.map((row) => line(columns.map((_, column) => cellText(row[column] ?? "", allowance)))),
  ];
  const body = paragraphs([lines.join("\n"), more(rows.length - shown.length, "more row")]);
  return detail ? folded(title, body) : `### ${cellText(title, allowance)}\n\n${body}`;
}

function cellText(cell: Cell, { chars }: Allowance): string {
  const estimate = toEstimate(cell);
  if (estimate === undefined) return markdownText(clip(formatCell(cell), chars));
  return `**${estimate.value}** (${estimate.counts}; 95% CI ${estimate.interval})`;
}

function wrongCases(cases: readonly CaseRow[], allowance: Allowance): string {
  const wrong = cases.filter((row) => row.wrong);
  if (wrong.length === 0) return "";
  const shown = wrong.slice(0, allowance.cases);
  return folded(
    `Cases to look at (${formatNumber(wrong.length)} of ${formatNumber(cases.length)})`,
    paragraphs([...shown.map((row) => caseText(row, allowance)), more(wrong.length - shown.length, "more case")]),
  );
}

function caseText(row: CaseRow, { chars }: Allowance): string {
  const { texts = {}, marks, timeline = [] } = row;
  const events = renderTimeline(timeline, { chalk: new Chalk({ level: 0 }), width: Infinity });
  return paragraphs([
    `#### ${markdownText(clip(formatCaseHeading(row), chars))}`,
    ...Object.entries(texts).map(([name, text]) =>
      markdownBlock(`${clip(name, chars)}: ${clipAroundMarks(text, marks?.[name], chars)}`),
    ),
    events && markdownBlock(clip(events, 2 * chars)),
  ]);
}

function folded(title: string, body: string): string {
  return `<details>${markdownSummary(clip(title, 300))}\n\n${body}\n\n</details>`;
}

function more(count: number, noun: string): string {
  return count > 0 ? `… and ${counted(count, noun)}, in the HTML report.` : "";
}
