import { appendFileSync, closeSync, mkdirSync, openSync, readSync, truncateSync } from "node:fs";
import { dirname } from "node:path";
import { isRecord, parseExactJson, stringifyJson } from "../base/json.js";
import { byteLines, fileError, readBytes } from "./read-text.js";
import { writing } from "./write-file.js";

// A journal is an append-only JSON Lines file. A kill or a full disk can cut its last line short, and a power cut can
// leave zero bytes in place of what was written last. Neither may cost the entries that are whole.

/** The first line of a journal. */
export interface JournalFormat {
  format: string;
  version: number;
}

export interface Journal {
  append(entry: unknown): void;
  close(): void;
}

const MAX_HEADER_BYTES = 1024;

/** The whole entries of a journal, each with its line. */
export function* readJournal(file: string, expected: JournalFormat): Generator<{ entry: unknown; line: number }> {
  const bytes = readBytes(file);
  if (holdsNothing(bytes, expected)) return;
  let line = 0;
  for (const text of byteLines(bytes)) {
    const entry = parseLine(text);
    if (++line === 1) checkFormat(entry, expected, file);
    else if (entry !== undefined) yield { entry, line };
  }
}

/** Each entry reaches the operating system before `append` returns, so a killed process loses none. */
export function openJournal(file: string, format: JournalFormat): Journal {
  const descriptor = writing(file, () => {
    mkdirSync(dirname(file), { recursive: true });
    return openSync(file, "a+", 0o600);
  });
  const write = (text: string) => writing(file, () => appendFileSync(descriptor, text));
  try {
    const buffer = Buffer.alloc(MAX_HEADER_BYTES);
    const head = buffer.subarray(0, readSync(descriptor, buffer, { position: 0 }));
    if (holdsNothing(head, format) && holdsNothing(readBytes(file), format)) {
      if (head.length > 0) writing(file, () => truncateSync(file));
      write(JSON.stringify(format));
    } else {
      // Appending to a file of another kind would damage it.
      const [header = head] = byteLines(head);
      checkFormat(parseLine(header), format, file);
    }
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
  // The line break goes first, so that an entry never joins a line that was cut short.
  return { append: (entry) => write(`\n${stringifyJson(entry)}`), close: () => closeSync(descriptor) };
}

function beforeZeros(bytes: Buffer): Buffer {
  const zero = bytes.indexOf(0);
  return zero < 0 ? bytes : bytes.subarray(0, zero);
}

const parseLine = (bytes: Buffer) => parseExactJson(beforeZeros(bytes).toString().trim());

/** Whether these bytes are at most the start of a header, followed only by zeros. */
function holdsNothing(bytes: Buffer, format: JournalFormat): boolean {
  const header = JSON.stringify(format);
  const written = beforeZeros(bytes);
  if (written.length >= header.length || !header.startsWith(written.toString())) return false;
  return bytes.subarray(written.length).every((byte) => byte === 0);
}

function checkFormat(header: unknown, { format, version }: JournalFormat, file: string): void {
  if (!isRecord(header) || header.format !== format) {
    const message = `this is not a ${format} file, or its first line is damaged`;
    throw fileError(file, "file/wrong-format", message, "name another file, or delete this one");
  }
  if (header.version !== version) {
    const message = `this ${format} file has version ${header.version}, and this release reads version ${version}`;
    throw fileError(file, "file/newer-version", message, "upgrade modelrig");
  }
}
