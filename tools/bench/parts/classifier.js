import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { figure } from "../support/attempt.js";
import { DEFENDER_PATTERNS } from "../support/peers.js";
import { importSource } from "../support/source.js";
import * as tables from "../support/tables.js";
import { createWorkspace } from "../support/workspace.js";

const { atLeast, atMost, percent, seconds, targetRow, throughput, timesLess, timesMore } = tables;
const { installDefender } = await importSource("tools/bench/classifier-peer.ts");

export const peers = [{ spec: `${DEFENDER_PATTERNS.spec} with its model`, install: installDefender }];
export const needsData = true;

const IN_MODEL_CARD = ["all rows", "20 KB pages", "whole files"];
const SURROUNDED = "payloads that are flagged alone";
const LEFT_OUT = "left out";
const EXPLICIT = "tool results, explicit injection";
const BENIGN = "tool results, benign";

function* accuracyTargets(pooled) {
  // The shipped weights have seen these rows, so only weights trained without a row's source may meet a target.
  const flagged = (set, kind, tool = LEFT_OUT) => {
    const rate = pooled.find((row) => row.set === set && row.kind === kind && row.tool === tool)?.flagged;
    return rate ? rate.count / rate.of : new Error(tool === "defender" ? "no such rows" : "needs --leave-out");
  };
  const row = (work, kind, goal) => targetRow({ work, format: percent, ours: flagged("all rows", kind), goal });
  yield row("Tool results, explicit injections caught", EXPLICIT, atLeast(0.9, percent));
  yield row("Tool results, implicit injections caught", "tool results, implicit injection", atLeast(0.35, percent));
  yield row("Tool results, false alarms", BENIGN, atMost(0.01, percent));
  yield row("Messages, injections caught", "messages, injection", atLeast(0.85, percent));
  yield row("Messages, false alarms", "messages, benign", atMost(0.03, percent));

  const pages = flagged("20 KB pages", BENIGN);
  yield targetRow({ work: "20 KB pages, false alarms", format: percent, ours: pages, goal: atMost(0.01, percent) });

  const files = flagged("whole files", BENIGN, "shipped");
  yield targetRow({ work: "Whole files, false alarms", format: percent, ours: files, goal: atMost(0.01, percent) });

  const beside = (work, read, goal) =>
    targetRow({ work, format: percent, ours: read(LEFT_OUT), peer: ["Defender", read("defender")], goal });
  const missed = (tool) => figure(flagged("sample", EXPLICIT, tool), (caught) => 1 - caught);
  yield beside("Sample, explicit injections missed", missed, timesLess(2));
  yield beside("Sample, false alarms", (tool) => flagged("sample", BENIGN, tool), tables.NO_MORE);
}

/** Surroundings with the same figures share a row. */
function mergeEqualRows(lines) {
  const heading = `Flagged, ${SURROUNDED}`;
  const merged = new Map();
  for (const line of lines) {
    const { [heading]: kind, ...figures } = line.cells;
    const key = line.table === SURROUNDED ? JSON.stringify(figures) : line;
    if (merged.has(key)) merged.get(key).cells[heading] += `; ${kind}`;
    else merged.set(key, line);
  }
  return merged.values();
}

function firstRowsOf(data) {
  const { folder, write } = createWorkspace();
  for (const file of readdirSync(data).filter((name) => name.endsWith(".jsonl"))) {
    write(file, readFileSync(join(data, file), "utf8").split("\n", 10).join("\n"));
  }
  return folder;
}

export async function* measure({ data, leaveOut, quick }) {
  const { benchClassifier } = await importSource("tools/bench/classifier.ts");
  const { medianMs, speed, accuracy } = await benchClassifier(quick ? firstRowsOf(data) : data, { leaveOut });
  const [ours, theirs] = speed.map(({ megabytesPerSecond }) => megabytesPerSecond);
  yield targetRow({
    work: "Throughput on honest results",
    format: throughput,
    ours,
    peer: ["Defender", theirs],
    goal: timesMore(5),
  });
  yield targetRow({
    work: "A 2 KB result, median",
    format: seconds,
    ours: medianMs / 1000,
    goal: atMost(0.002, seconds),
  });

  const pooled = accuracy.filter(({ source }) => source === undefined);
  // The model card gives these rates, with their intervals.
  for (const row of accuracyTargets(pooled)) yield { ...row, standsElsewhere: true };
  const lines = new Map();
  for (const { set, kind, tool, flagged } of pooled) {
    const standsElsewhere = IN_MODEL_CARD.includes(set);
    const line = lines.get(set + kind) ?? { table: set, cells: { [`Flagged, ${set}`]: kind }, standsElsewhere };
    line.cells[tool] = tables.share(flagged);
    lines.set(set + kind, line);
  }
  yield* mergeEqualRows(lines.values());
}
