import { fstatSync, writeFileSync } from "node:fs";
import { writeError } from "../core/write-file.js";

const STDOUT = 1;

/** Writes a result to stdout. Redirected to a file, Node's own stream drops whatever a filling disk has no room for. */
export function print(text: string): void {
  if (!fstatSync(STDOUT).isFile()) return void process.stdout.write(text);
  try {
    writeFileSync(STDOUT, text);
  } catch (error) {
    throw writeError("to stdout", error);
  }
}
