import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join, resolve } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { writeError } from "../files/write-file.js";

export const FORMATS = ["text", "json", "markdown", "junit", "html"] as const;
export type Format = (typeof FORMATS)[number];

const BY_EXTENSION = new Map<string, Format>([
  [".txt", "text"],
  [".json", "json"],
  [".md", "markdown"],
  [".markdown", "markdown"],
  [".xml", "junit"],
  [".html", "html"],
  [".htm", "html"],
]);

export function formatOf(file: string): Format {
  const format = BY_EXTENSION.get(extname(file).toLowerCase());
  if (format) return format;
  const message = `The extension of --out ${file} names no format. Use .json, .html, .md, .xml (JUnit) or .txt.`;
  throw new ModelrigError("report/unknown-format", message);
}

/** Refuses a file that could not be written, or that is one of the command's `inputs`. It leaves nothing behind. */
export function checkOutFile(file: string, inputs: readonly string[]): void {
  formatOf(file);
  const identity = identityOf(file);
  if (inputs.some((input) => identityOf(input) === identity)) {
    throw new ModelrigError("report/overwrites-input", `--out ${file} would replace an input. Choose another name.`);
  }
  if (existsSync(file) && statSync(file).isDirectory()) throw writeError(file, { code: "EISDIR" });

  let folder = dirname(resolve(file));
  while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
  // Permission bits miss read-only mounts and full disks, so this really writes.
  const probe = join(folder, `.modelrig.${process.pid}.probe`);
  try {
    writeFileSync(probe, "\n");
  } catch (error) {
    throw writeError(file, error);
  } finally {
    if (existsSync(probe)) rmSync(probe);
  }
}

/** The same for every path to one file, through links or in another letter case. */
function identityOf(path: string): string {
  if (!existsSync(path)) return resolve(path);
  const { dev, ino } = statSync(path, { bigint: true });
  return `${dev}:${ino}`;
}
