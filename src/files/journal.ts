import { appendFileSync, closeSync, existsSync, fstatSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { isRecord, parseJson } from "../base/json.js";
import { byteLines, fileError, readBytes } from "./read-text.js";
import { writeError } from "./write-file.js";

/** The first line of a journal. */
export interface JournalFormat {
  format: string;
  version: number;
}

export interface Journal {
  append(entry: unknown): void;
  close(): void;
}

/** The entries of an append-only JSON Lines file. A line that a kill or a full disk cut short is skipped. */
export function* readJournal(file: string, expected: JournalFormat): Generator<unknown> {
  let isHeader = true;
  for (const line of byteLines(readBytes(file))) {
    const entry = parseJson(line.toString().trim());
    if (isHeader) checkFormat(entry, expected, file);
    else if (entry !== undefined) yield entry;
    isHeader = false;
  }
}

/** Each entry reaches the operating system before `append` returns, so a killed process loses none. */
export function openJournal(file: string, format: JournalFormat): Journal {
  // Appending to a file of another kind would damage it.
  if (existsSync(file)) readJournal(file, format).next();
  const guarded = <T>(write: () => T): T => {
    try {
      return write();
    } catch (error) {
      throw writeError(file, error);
    }
  };
  const descriptor = guarded(() => {
    mkdirSync(dirname(file), { recursive: true });
    return openSync(file, "a", 0o600);
  });
  // The line break goes first, so that an entry never joins a line that was cut short.
  const write = (text: string) => guarded(() => appendFileSync(descriptor, text));
  if (fstatSync(descriptor).size === 0) write(JSON.stringify(format));
  return { append: (entry) => write(`\n${JSON.stringify(entry)}`), close: () => closeSync(descriptor) };
}

function checkFormat(header: unknown, { format, version }: JournalFormat, file: string): void {
  if (!isRecord(header) || header.format !== format) {
    throw fileError(file, "file/wrong-format", `this is not a ${format} file`, "name another file");
  }
  if (header.version !== version) {
    const message = `this ${format} file has version ${header.version}, and this release reads version ${version}`;
    throw fileError(file, "file/newer-version", message, "upgrade modelrig");
  }
}
