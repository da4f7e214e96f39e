import type { Diagnostic, Problem } from "../base/errors.js";
import { isRecord, type JsonSchema } from "../base/json.js";
import { findMisfits, valueAt } from "../files/check-shape.js";
import type { Path } from "../files/positions.js";
import type { SourceDocument } from "../files/read-document.js";
import { orUndefined } from "../files/read-text.js";
import type { RouteSource, TextFile } from "./route-source.js";

type Wording = Required<Pick<Problem, "message" | "why" | "fix">>;

/** One file being checked, with the problems found so far. */
export interface FileCheck<Content> {
  /** The file's values, without those of the wrong shape, so that the rest can be checked in the same pass. */
  content: Content;
  document: SourceDocument;
  diagnostics: Diagnostic[];
  error(path: Path, code: string, wording: Wording, part?: "key"): void;
  advise(path: Path, code: string, wording: Wording, part?: "key"): void;
}

export function startCheck<Content>(document: SourceDocument, schema: JsonSchema, area: string): FileCheck<Content> {
  const { paths, diagnostics } = findMisfits(document, schema, area);
  const value = isRecord(document.value) ? document.value : {};
  const content = paths.length > 0 ? structuredClone(value) : value;
  for (const path of paths) {
    const parent = valueAt(content, path.slice(0, -1));
    // A list keeps a hole, so that its later items keep their places.
    if (path.length > 0 && typeof parent === "object" && parent) Reflect.deleteProperty(parent, path.at(-1) ?? "");
  }
  const reporter = (severity: Problem["severity"]) => (path: Path, code: string, wording: Wording, part?: "key") => {
    diagnostics.push(document.at(path, { severity, code, ...wording }, part));
  };
  return { content: content as Content, document, diagnostics, error: reporter("error"), advise: reporter("warning") };
}

/** The items that survived the shape check, each with its index in the file. */
export function itemsOf<Item>(list: readonly (Item | undefined)[] = []): [Item, number][] {
  return list.flatMap((item, index): [Item, number][] => (item === undefined ? [] : [[item, index]]));
}

export const isError = ({ severity }: Diagnostic) => severity === "error";

const MAY_HOLD_SECRET =
  /key\w{0,8}["']?\s?[:=]|token["']?\s?[:=]|secret|passw|authoriz|bearer|webhook|\/\/[^\s/]{0,999}@/i;

/** Diagnostics end up in CI logs, so a line that may hold a credential is pointed at but not shown. */
export function hideSecretLines(diagnostic: Diagnostic): Diagnostic {
  const { excerpt = "", ...withoutExcerpt } = diagnostic;
  return MAY_HOLD_SECRET.test(excerpt) ? withoutExcerpt : diagnostic;
}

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
