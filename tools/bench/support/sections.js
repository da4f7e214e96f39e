import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, release, totalmem, type } from "node:os";
import { ROOT } from "./source.js";
import { renderTables } from "./tables.js";

export function describeMachine() {
  const commit = execFileSync("git", ["describe", "--always", "--dirty"], { cwd: ROOT, encoding: "utf8" }).trim();
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const software = `${type()} ${release()}, Node ${process.versions.node}`;
  return `${new Date().toISOString().slice(0, 10)}, commit ${commit}; ${hardware}; ${software}`;
}

/** A part's tables, then its notes, then where and beside what it was measured. */
export function renderSection({ rows, peers }, machine) {
  const notes = rows.flatMap(({ note }) => note ?? []);
  const beside = peers.length > 0 ? `; ${peers.map((spec) => `\`${spec}\``).join(", ")}` : "";
  return [renderTables(rows.filter(({ cells }) => cells)), ...notes, `_${machine}${beside}._`]
    .filter(Boolean)
    .join("\n\n");
}

/** Replaces what stands between a part's two markers, and nothing else. */
export function replaceSection(page, name, section) {
  const [opening, closing] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start) throw new Error(`The page needs ${opening} and, after it, ${closing}.`);
  return `${page.slice(0, start)}${opening}\n${section}\n${page.slice(end)}`;
}
