// A row is { table, cells }, and the keys of `cells` are its table's headings.
import { failed } from "./attempt.js";

export const NOT_MEASURED = "not measured";

export const digits = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
export const count = (value) => value.toLocaleString("en-US");
export const seconds = (value) => (value < 1 ? `${digits(value * 1000)} ms` : `${digits(value)} s`);
export const mebibytes = (value) => `${digits(value)} MiB`;
export const megabytes = (value) => `${digits(value)} MB`;
export const throughput = (value) => `${digits(value)} MB/s`;
export const times = (value) => `${digits(value)}x`;
export const percent = (value) => `${(100 * value).toFixed(1)}%`;
export const share = ({ count: part, of }) => `${percent(part / of)} (${count(part)}/${count(of)})`;
export const size = (bytes) => (bytes < 1e6 ? `${digits(bytes / 1e3)} KB` : megabytes(bytes / 1e6));

export function show(value, format = String) {
  return failed(value) ? `${NOT_MEASURED}: ${value.message.trim().replace(/\s+/g, " ").slice(0, 240)}` : format(value);
}

// A goal says which way the ratio is taken, and judges our figure and that ratio.
export const timesLess = (least) => ({
  text: `${least}x less`,
  ratio: (ours, peer) => peer / ours,
  holds: (_, ratio) => ratio >= least,
});
export const timesMore = (least) => ({
  text: `${least}x more`,
  ratio: (ours, peer) => ours / peer,
  holds: (_, ratio) => ratio >= least,
});
export const withinTimes = (most) => ({
  text: `at most ${most}x`,
  ratio: (ours, peer) => ours / peer,
  holds: (_, ratio) => ratio <= most,
});
export const under = (limit, format) => ({ text: `under ${format(limit)}`, holds: (ours) => ours < limit });
export const atLeast = (limit, format) => ({ text: `${format(limit)} or more`, holds: (ours) => ours >= limit });
export const atMost = (limit, format) => ({ text: `at most ${format(limit)}`, holds: (ours) => ours <= limit });
export const NONE = { text: "none", holds: (ours) => ours === 0 };
export const NO_MORE = { ...timesLess(1), text: "no more", holds: (ours, ratio) => ours === 0 || ratio >= 1 };

export const verdict = (met) => (met ? "met" : "missed");

const NO_GOAL = { text: "" };

function difference(ours, theirs) {
  if (!(ours > 0 && theirs > 0)) return "";
  if (ours === theirs) return "the same";
  return ours < theirs ? `${times(theirs / ours)} less` : `${times(ours / theirs)} more`;
}

/** `peer` is [name, figure]. A goal with a ratio is never met without the peer's figure. A row may have no goal. */
export function targetRow({ work, format, ours, peer: [name, theirs] = [], goal = NO_GOAL }) {
  const known = (value) => typeof value === "number" && Number.isFinite(value);
  const judged = known(ours) && (!goal.ratio || known(theirs));
  const result = () => (judged ? verdict(goal.holds(ours, goal.ratio?.(ours, theirs))) : NOT_MEASURED);
  return {
    table: "targets",
    cells: {
      Work: work,
      modelrig: show(ours, format),
      Peer: name ? `${name}: ${show(theirs, format)}` : "",
      "modelrig's is": difference(ours, theirs),
      Target: goal.text,
      Result: goal.holds ? result() : "",
    },
  };
}

/** The manual gives every figure, won or lost. Whether it met a target of ours matters only to the run. */
export function withoutTarget(row) {
  if (!row.cells) return row;
  const { Target: _target, Result: _result, ...cells } = row.cells;
  return { ...row, cells };
}

/** The cost of one process, as `measureCommand` gives it. */
export function costRow(labels, cost) {
  if (failed(cost)) return { table: "costs", cells: { ...labels, Wall: show(cost), CPU: "", "Peak memory": "" } };
  const cells = { Wall: seconds(cost.wall), CPU: seconds(cost.cpu), "Peak memory": mebibytes(cost.peakMiB) };
  return { table: "costs", cells: { ...labels, ...cells } };
}

/** The table of targets comes first. */
export function renderTables(rows) {
  const line = (cells) => `| ${cells.map((cell) => String(cell ?? "").replaceAll("|", "\\|")).join(" | ")} |`;
  return [...new Set(["targets", ...rows.map(({ table }) => table)])]
    .map((name) => rows.filter(({ table }) => table === name).map(({ cells }) => cells))
    .filter((table) => table.length > 0)
    .map((table) => {
      const headings = [...new Set(table.flatMap(Object.keys))].filter((key) =>
        table.some((cells) => cells[key] !== ""),
      );
      const body = table.map((cells) => headings.map((heading) => cells[heading]));
      return [headings, headings.map(() => "---"), ...body].map(line).join("\n");
    })
    .join("\n\n");
}
