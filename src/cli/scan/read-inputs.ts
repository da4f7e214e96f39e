import { InputError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { filesUnder, isFile, isFolder } from "../../files/find-files.js";
import { decodeText, fileError, readBytes, tooLarge } from "../../files/read-text.js";

export type Input = { file: string; text: string; hasBom: boolean } | { file: string; error: InputError };

const STDIN = "(stdin)";

/** Hidden files are read, since `.env` can hold identifiers too. A folder that cannot be listed is reported as not scanned. */
const WALK = {
  skips: (name: string) => [".git", "node_modules"].includes(name),
  followsLinks: false,
  keepsUnlisted: true,
};

/** One text at a time. A named file that cannot be read throws; one found in a folder is yielded with its error. */
export async function* readInputs(paths: readonly string[]): AsyncGenerator<Input> {
  for (const path of new Set(paths)) {
    if (path === "-") yield decode(await readStdin(), STDIN);
    else if (!isFolder(path)) yield readFile(path);
    else {
      const files = filesUnder(path, WALK);
      if (files.length === 0) throw fileError(path, "file/none-found", "this folder holds no file", "name another");
      for (const file of files) yield tryFile(file);
    }
  }
}

function tryFile(file: string): Input {
  // A link may lead to a pipe or a device, which could be read without end.
  if (!isFile(file)) {
    const message = "it is a broken link, a link to something other than a file, or a folder that cannot be listed";
    return { file, error: fileError(file, "file/unreadable", message, "check the path and its permissions") };
  }
  try {
    return readFile(file);
  } catch (error) {
    if (error instanceof InputError) return { file, error };
    throw error;
  }
}

function readFile(file: string): Input {
  return decode(readBytes(file, LIMITS.textChars), file);
}

async function readStdin(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > LIMITS.textChars) throw tooLarge(STDIN, LIMITS.textChars);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function decode(bytes: Buffer, file: string): Input {
  const text = decodeText(bytes, file);
  // UTF-16 with no byte order mark is valid UTF-8, and its identifiers would go unseen.
  if (text.includes("\0"))
    throw fileError(file, "file/not-text", "the file is binary or UTF-16", "save it as UTF-8 text");
  return { file, text, hasBom: bytes.toString("hex", 0, 3) === "efbbbf" };
}
