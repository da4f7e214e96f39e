import type { ChalkInstance } from "chalk";

/** Where text is drawn. `width` is in columns, and `Infinity` for a pipe or a file, where sentences stay on one line. */
export interface Terminal {
  chalk: ChalkInstance;
  width: number;
}
