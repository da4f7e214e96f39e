import { findMisfits, valueAt } from "../core/check-shape.js";
import type { Diagnostic, Problem } from "../core/diagnostic.js";
import { isRecord, type JsonSchema } from "../core/json.js";
import type { Path, SourceDocument } from "../core/read-document.js";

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
