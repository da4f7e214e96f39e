import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Journal, openJournal, readJournal } from "../files/journal.js";
import { stateFolder } from "../files/write-file.js";

const FORMAT = { format: "modelrig-run-log", version: 1 };

export interface RunLog<Result> {
  /** What earlier, unfinished runs of the same plan completed, by trial index. */
  earlier(): Iterable<[index: number, result: Result]>;
  append(index: number, result: Result): void;
  close(): void;
  remove(): void;
}

/** A run that doesn't resume appends all the same, so forgetting `--resume` loses nothing. The first result makes the file. */
export function openRunLog<Result>(stateDir: string, name: string): RunLog<Result> {
  const file = join(stateFolder(stateDir, "runs"), `${name}.jsonl`);
  let journal: Journal | undefined;
  return {
    earlier: () =>
      existsSync(file) ? Array.from(readJournal(file, FORMAT), ({ entry }) => entry as [number, Result]) : [],
    append(index, result) {
      journal ??= openJournal(file, FORMAT);
      journal.append([index, result]);
    },
    close: () => journal?.close(),
    remove: () => rmSync(file, { force: true }),
  };
}
