import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../base/digest.js";
import { InputError } from "../base/errors.js";
import { type Journal, openJournal, readJournal } from "../files/journal.js";
import { fileError } from "../files/read-text.js";
import { stateFolder } from "../files/write-file.js";

const FORMAT = { format: "modelrig-run-log", version: 2 };

export interface RunLog<Result> {
  /** What earlier, unfinished runs of the same plan completed, by trial index. */
  earlier(): Iterable<[index: number, result: Result]>;
  append(index: number, result: Result): void;
  close(): void;
  remove(): void;
}

/** A fresh run appends to an earlier run's log, so forgetting `--resume` loses nothing. The first result makes the file. */
export function openRunLog<Result>(stateDir: string, name: string): RunLog<Result> {
  const file = join(stateFolder(stateDir, "runs"), `${name}.jsonl`);
  let journal: Journal | undefined;
  return {
    *earlier() {
      for (const { entry, line } of existsSync(file) ? readJournal(file, FORMAT) : []) {
        const [index, result, checksum] = Array.isArray(entry) ? entry : [];
        if (checksum !== checksumRow(index, result)) {
          const fix = "delete this line to run its trial again, or run without --resume";
          throw fileError(
            file,
            "resume/damaged-log",
            "this line of the run log has been changed or damaged",
            fix,
            line,
          );
        }
        yield [index, result];
      }
    },
    append(index, result) {
      journal ??= openOrReplace(file);
      journal.append([index, result, checksumRow(index, result)]);
    },
    close: () => journal?.close(),
    remove: () => rmSync(file, { force: true }),
  };
}

/** A checksum catches any change to a row, where a check of its shape would pass a flipped outcome. */
function checksumRow(index: unknown, result: unknown): string {
  return digest(JSON.stringify([index, result])).slice(0, 8);
}

/** The file's name is ours alone, so one with no readable header is a damaged log, and must not block a fresh run. */
function openOrReplace(file: string): Journal {
  try {
    return openJournal(file, FORMAT);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    rmSync(file);
    return openJournal(file, FORMAT);
  }
}
