import { valueAt } from "../core/check-shape.js";
import { orUndefined, type Path } from "../core/read-document.js";
import type { FileCheck } from "./file-check.js";
import type { RouteSource, TextFile } from "./route-source.js";

/** Reads the file whose path stands at `path` in the route, or reports why it cannot. */
export function readReferenced(check: FileCheck<unknown>, path: Path, source: RouteSource): TextFile | undefined {
  const reference = String(valueAt(check.content, path));
  return orUndefined(
    () => {
      const found = source(reference);
      if (found) return found;
      const isProse = /\n|\{\{| \S+ /.test(reference);
      check.error(path, "route/missing-file", {
        message: isProse ? `\`${path.join(".")}\` names no file` : `there is no file \`${reference}\``,
        why: "the route cannot run without it.",
        fix: isProse
          ? "put this text in a file, and give that file's path here"
          : "create it, or correct the path, which starts at the route file's folder",
      });
      return undefined;
    },
    (diagnostics) => check.diagnostics.push(...diagnostics),
  );
}
