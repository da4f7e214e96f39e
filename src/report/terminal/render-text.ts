import { clip, clipAroundMarks, splitAtMarks } from "../escape.js";
import { counted, formatCaseHeading, formatDuration, formatNumber, toEstimate } from "../format.js";
import { worstFirst } from "../gate.js";
import type { CaseRow, Check, Report, Section, Status, TimelineEvent } from "../report.js";
import { renderTable } from "./render-table.js";
import { hang, type Terminal, widest } from "./terminal.js";

const BRIEF = { breakdowns: 3, rows: 5, cases: 5, textChars: 200 };
const VERBOSE = { breakdowns: Infinity, rows: Infinity, cases: Infinity, textChars: 2_000 };
const LEGEND = "In the tables, brackets and bars show 95% intervals.";
const NAME_CHARS = 300;
/** After more lines than this, the verdict has scrolled away, so it is repeated. */
const SCREEN_LINES = 40;
const MARKS: Record<Status, string> = { passed: "✓", failed: "✗", inconclusive: "?" };

type Limits = typeof BRIEF;

/** The verdict, its checks, the tables, the wrong cases and the notes. */
export function renderText(report: Report, terminal: Terminal, { verbose = false } = {}): string {
  const limits = verbose ? VERBOSE : BRIEF;
  const sections = report.sections.filter(({ rows }) => rows.length > 0);
  const hidden = new Set(sections.filter(({ detail }) => detail).slice(limits.breakdowns));
  const paragraphs = [
    verdict(report, terminal),
    worstFirst(report.checks).flatMap((check) => checkLines(check, terminal)),
    ...sections.filter((section) => !hidden.has(section)).map((section) => sectionLines(section, terminal, limits)),
    more(hidden.size, "more table", terminal),
    wrongCases(report.cases, terminal, limits),
    [...(hasIntervals(report) ? [LEGEND] : []), ...report.notes].flatMap((note) =>
      hang("- ", note, terminal.width, terminal.chalk.dim),
    ),
  ];
  const filled = paragraphs.filter((lines) => lines.length > 0);
  const text = `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
  return text.split("\n").length > SCREEN_LINES ? `${text}\n${verdict(report, terminal).join("\n")}\n` : text;
}

function hasIntervals({ sections }: Report): boolean {
  return sections.some(({ rows }) => rows.some((row) => row.some(toEstimate)));
}

function paintFor(status: Status, { chalk }: Terminal) {
  return { passed: chalk.green, failed: chalk.red, inconclusive: chalk.yellow }[status];
}

function verdict({ status, statusLabel, title, headline, next }: Report, terminal: Terminal): string[] {
  const { chalk, width } = terminal;
  const label = (statusLabel ? chalk : paintFor(status, terminal)).bold((statusLabel ?? status).toUpperCase());
  return [
    ...hang(`${label}  `, title, width, chalk.dim),
    ...hang("", headline, width, chalk.bold),
    ...(next ? hang("Next: ", next, width) : []),
  ];
}

function checkLines({ name, status, detail }: Check, terminal: Terminal): string[] {
  return hang(`${paintFor(status, terminal)(MARKS[status])} `, `${name}: ${detail}`, terminal.width);
}

function sectionLines({ title, columns, rows, detail }: Section, terminal: Terminal, limits: Limits): string[] {
  const shown = detail ? rows.slice(0, limits.rows) : rows;
  return [
    ...hang("", title, terminal.width, terminal.chalk.bold),
    renderTable({ columns, rows: shown }, terminal),
    ...more(rows.length - shown.length, "more row", terminal),
  ];
}

function wrongCases(cases: readonly CaseRow[], terminal: Terminal, limits: Limits): string[] {
  const wrong = cases.filter((row) => row.wrong);
  if (wrong.length === 0) return [];
  const shown = wrong.slice(0, limits.cases);
  const title = `Cases to look at (${formatNumber(wrong.length)} of ${formatNumber(cases.length)})`;
  return [
    ...hang("", title, terminal.width, terminal.chalk.bold),
    ...shown.flatMap((row) => caseLines(row, terminal, limits)),
    ...more(wrong.length - shown.length, "more case", terminal),
  ];
}

function caseLines(row: CaseRow, terminal: Terminal, limits: Limits) {
  const { chalk, width } = terminal;
  const { texts = {}, marks, timeline, tone = "bad" } = row;
  const heading = clip(formatCaseHeading(row), NAME_CHARS);
  const events = timeline?.length && limits === VERBOSE ? renderTimeline(timeline, { chalk, width: width - 4 }) : "";
  return [
    ...hang(`${paintsFor(chalk)[tone](TONE_MARKS[tone])} `, heading, width),
    ...Object.entries(texts).flatMap(([name, text]) =>
      hang(
        "    ",
        `${clip(name, NAME_CHARS)}: ${clipAroundMarks(text, marks?.[name], limits.textChars)}`,
        width,
        chalk.dim,
      ),
    ),
    ...(events ? events.split("\n").map((line) => `    ${line}`) : []),
  ];
}

function more(count: number, noun: string, { chalk, width }: Terminal): string[] {
  return count > 0 ? hang("", `… and ${counted(count, noun)} (--verbose lists them)`, width, chalk.dim) : [];
}

const EVENT_CHARS = 400;
const TONE_MARKS = { good: "✓", bad: "✗", warn: "!", none: "·" };
const paintsFor = (chalk: Terminal["chalk"]) => ({
  good: chalk.green,
  bad: chalk.red,
  warn: chalk.yellow,
  none: chalk,
});

/** One event a line: its time, a mark for its tone, who acted, and what happened. No final newline. */
export function renderTimeline(events: readonly TimelineEvent[], { chalk, width }: Terminal): string {
  const paints = paintsFor(chalk);
  const timeRoom = widest(events.map(({ atMs }) => formatDuration(atMs)));
  return events
    .flatMap(({ atMs, actor, text, tone = "none" as const, marks }) => {
      const time = chalk.dim(formatDuration(atMs).padStart(timeRoom));
      const prefix = `${time} ${paints[tone](TONE_MARKS[tone])} ${chalk.bold(actor.padEnd(5))} `;
      if (!marks) return hang(prefix, clip(text, EVENT_CHARS), width, paints[tone]);
      // A marked passage gets lines of its own, so that it stands out in a pipe or a log too.
      const indent = " ".repeat(widest([prefix]));
      return splitAtMarks(text, marks)
        .map((piece, at) => ({ piece: piece.trim(), isMarked: at % 2 === 1 }))
        .filter(({ piece }) => piece !== "")
        .flatMap(({ piece, isMarked }, at) => {
          const lead = at === 0 ? prefix : indent;
          return isMarked ? hang(`${lead}» `, piece, width, paints[tone].bold) : hang(lead, piece, width);
        });
    })
    .join("\n");
}
