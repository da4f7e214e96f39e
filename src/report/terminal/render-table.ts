import type { ChalkInstance } from "chalk";
import type { Interval } from "../../stats/rate.js";
import { clip } from "../escape.js";
import { axisFor, type Estimate, formatCell, isNumberColumn, placeOn, toEstimate } from "../format.js";
import type { Cell, Section } from "../report.js";
import { padEnd, padStart, type Terminal, widest, wrap } from "./terminal.js";

type Table = Pick<Section, "columns" | "rows">;
/** The number of lines that an estimate takes. */
type Height = 1 | 2 | 3;

const GAP = "   ";
/** A table in a pipe is laid out for a CI log. */
const PIPE_WIDTH = 120;
const CELL_CHARS = 400;
/** Text is not squeezed below this to make a table fit. */
const NARROWEST_TEXT = 18;

/** A table in the first layout that fits: one, two or three lines a row, or else one block a row. No final newline. */
export function renderTable(table: Table, terminal: Terminal): string {
  const width = terminal.width === Infinity ? PIPE_WIDTH : terminal.width;
  const fitted = { ...terminal, width };
  const lines = grid(table, fitted, 1) ?? grid(table, fitted, 2) ?? grid(table, fitted, 3) ?? stackRows(table, fitted);
  return lines.map((line) => line.trimEnd()).join("\n");
}

/** For each row, the lines of its estimate in one column, with the parts lined up from row to row. */
function drawEstimates(rows: Cell[][], column: number, height: Height, { chalk }: Terminal) {
  const estimates = rows.map((row) => toEstimate(row[column]));
  const drawn = estimates.filter((estimate) => estimate !== undefined);
  const room = (part: "value" | "counts") => widest(drawn.map((estimate) => estimate[part]));
  const [valueRoom, countsRoom] = [room("value"), room("counts")];
  const deltaAxis = axisFor(drawn.filter(({ kind }) => kind === "delta"));
  return estimates.map((estimate) => {
    if (estimate === undefined) return undefined;
    // There is no room to label an axis, so every rate has the same one.
    const axis: Interval = estimate.kind === "rate" ? [0, 1] : deltaAxis;
    const lead = `${chalk.bold(estimate.value.padStart(valueRoom))} ${intervalBar(estimate, axis, chalk)}`;
    if (height === 3) return [lead, chalk.dim(estimate.counts), chalk.dim(`[${estimate.interval}]`)];
    if (height === 2) return [lead, chalk.dim(`${estimate.counts} [${estimate.interval}]`)];
    return [`${lead} ${chalk.dim(`${estimate.counts.padStart(countsRoom)} [${estimate.interval}]`)}`];
  });
}

function cellText(cell: Cell | undefined): string {
  return clip(formatCell(cell ?? ""), CELL_CHARS);
}

function grid({ columns, rows }: Table, terminal: Terminal, height: Height): string[] | undefined {
  const { chalk, width } = terminal;
  const laidOut = columns.map((title, column) => {
    const estimates = drawEstimates(rows, column, height, terminal);
    const texts = rows.map((row, index) => (estimates[index] ? "" : cellText(row[column])));
    const rigid = widest(estimates.flatMap((lines) => lines ?? []));
    const natural = Math.max(rigid, widest([title, ...texts].flatMap((text) => wrap(text, Infinity))));
    const least = Math.max(rigid, Math.min(NARROWEST_TEXT, widest([...title.split(" "), ...texts])));
    return { title, estimates, texts, least, room: natural, pad: isNumberColumn(rows, column) ? padStart : padEnd };
  });

  let excess = laidOut.reduce((sum, { room }) => sum + room + GAP.length, -GAP.length) - width;
  if (excess > 0 && height === 1) return undefined;
  for (; excess > 0; excess--) {
    const [loosest] = laidOut.filter(({ room, least }) => room > least).sort((a, b) => b.room - a.room);
    if (loosest === undefined) return undefined;
    loosest.room -= 1;
  }

  const sideBySide = (cells: string[][]) =>
    Array.from({ length: Math.max(...cells.map((lines) => lines.length)) }, (_, line) =>
      laidOut.map(({ pad, room }, column) => pad(cells[column]?.[line] ?? "", room)).join(GAP),
    );
  return [
    ...sideBySide(laidOut.map(({ title, room }) => wrap(title, room))).map((line) => chalk.dim(line.trimEnd())),
    chalk.dim(laidOut.map(({ room }) => "─".repeat(room)).join(GAP)),
    ...rows.flatMap((_, row) =>
      sideBySide(laidOut.map(({ estimates, texts, room }) => estimates[row] ?? wrap(texts[row] ?? "", room))),
    ),
  ];
}

function stackRows({ columns, rows }: Table, terminal: Terminal): string[] {
  const { chalk, width } = terminal;
  const labels = columns.map((title) => wrap(title, width).map((line) => chalk.dim(line)));
  const labelRoom = widest(labels.flat()) + 2;
  const drawn = ([1, 2, 3] as const).map((height) =>
    columns.map((_, column) => drawEstimates(rows, column, height, terminal)),
  );
  const beside = drawn.find((layout) => Math.max(NARROWEST_TEXT, layoutWidth(layout)) <= width - labelRoom);
  const below = drawn.find((layout) => layoutWidth(layout) <= width - 2);

  return rows.flatMap((row, index) => [
    ...(index === 0 ? [] : [""]),
    ...labels.flatMap((label, column) => {
      const estimate = (beside ?? below)?.[column]?.[index];
      const lines = estimate ?? wrap(cellText(row[column]), width - (beside ? labelRoom : 2));
      if (!beside) return [...label, ...lines.map((line) => `  ${line}`)];
      return lines.map((line, at) => padEnd(label[at] ?? "", labelRoom) + line);
    }),
  ]);
}

function layoutWidth(layout: (string[] | undefined)[][]): number {
  return widest(layout.flat(2).filter((line) => line !== undefined));
}

/** Odd, so that zero has the middle cell in a bar of differences. */
const BAR_WIDTH = 11;

/** `··━━●━━····`: the interval and its point estimate. `┆` is a limit. It reads without colour. */
function intervalBar({ kind, point, ci, limit }: Estimate, axis: Interval, chalk: ChalkInstance): string {
  const barPosition = (value: number) => Math.round(placeOn(axis, value) * (BAR_WIDTH - 1));
  return Array.from({ length: BAR_WIDTH }, (_, cell) => {
    const inside = cell >= barPosition(ci[0]) && cell <= barPosition(ci[1]);
    const atZero = kind === "delta" && cell === barPosition(0);
    if (cell === barPosition(point)) return chalk.cyan("●");
    if (atZero) return ci[0] <= 0 && ci[1] >= 0 ? chalk.cyan("┿") : chalk.dim("│");
    if (limit !== undefined && cell === barPosition(limit)) return chalk.yellow("┆");
    return inside ? chalk.cyan("━") : chalk.dim("·");
  }).join("");
}
