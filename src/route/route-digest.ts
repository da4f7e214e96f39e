import { digest } from "../core/digest.js";
import type { Route } from "./route.js";
import type { Template } from "./template.js";

// git may check a file out with either line ending.
const textOf = (template?: Template) => template?.text.replaceAll("\r\n", "\n");

/**
 * Identifies what a route does: its prompt, schemas, candidates and policies. Its name, place, version number and
 * capture switch are left out, as are the file's comments and layout.
 */
export function routeDigest(route: Route): string {
  const { name: _name, file: _file, version: _version, capture: _capture, prompt, grounding, ...rest } = route;
  return digest({
    ...rest,
    system: textOf(prompt.system),
    variables: prompt.variables.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    grounding: grounding && { query: textOf(grounding.query), assembly: grounding.assembly },
  });
}
