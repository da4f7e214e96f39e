import { format, parse } from "node:path";
import type { Route } from "../../project/route.js";

/** `routes/brief.yaml` and `.cases.csv` give `routes/brief.cases.csv`. */
export function besideRoute({ file }: Route, suffix: string): string {
  const { dir, name } = parse(file);
  return format({ dir, base: name + suffix });
}
