import type { Terminal } from "../report/terminal/terminal.js";
import { coloursFor } from "./colours.js";

const NARROWEST = 20;

/** The colours and width of a stream. A pipe has no width, unless `COLUMNS` gives it one. */
export function terminalFor(stream: "stdout" | "stderr"): Terminal {
  const width = process[stream].columns || Math.floor(Number(process.env.COLUMNS)) || Infinity;
  return { chalk: coloursFor(stream), width: Math.max(NARROWEST, width) };
}
