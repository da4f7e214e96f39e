import { groupBy } from "../core/group-by.js";
import type { Resolution } from "./resolve-route.js";

/** Adds an error to each of the routes that share a name. */
export function checkDuplicates(resolutions: readonly Resolution[]): void {
  for (const [name, namesakes] of groupBy(resolutions, ({ route }) => route.name)) {
    if (name === "" || namesakes.length < 2) continue;
    for (const [index, { check }] of namesakes.entries()) {
      check.error(["route"], "route/duplicate-name", {
        message: `\`${name}\` is also the name of ${namesakes[index === 0 ? 1 : 0]?.route.file}`,
        why: "a call by name could run either route, with the other's safeguards.",
        fix: "rename or remove one of them",
      });
    }
  }
}
