import type { Diagnostic, Problem } from "../base/errors.js";
import { isRecord, type JsonSchema, valueAt } from "../base/json.js";
import type { RigConfig } from "../base/rig-config.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { parseHttpUrl } from "../base/text.js";
import { DETECTOR_IDS, resolveDetectors } from "../detect/catalog.js";
import { RULE_IDS } from "../detect/patterns/rules/pack.js";
import { findMisfits } from "../files/check-shape.js";
import type { Path } from "../files/positions.js";
import type { SourceDocument } from "../files/read-document.js";
import { orUndefined } from "../files/read-text.js";
import { knownProviders } from "../models/providers.js";
import type { RouteSource, TextFile } from "./route-files.js";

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
export function validItems<Item>(list: readonly (Item | undefined)[] = []): [Item, number][] {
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

// Checks that route files and rig.yaml both need.

type AnyFileCheck = FileCheck<unknown>;

export function checkProvider(check: AnyFileCheck, path: Path, code: string, name: string, config: RigConfig): void {
  const known = knownProviders(config.providers);
  if (known.includes(name)) return;
  check.error(path, code, {
    message: `unknown provider \`${name}\``,
    why: "there is no endpoint to send its calls to.",
    fix: didYouMean(name, known) + (suggest(name, known) ? "" : "; or declare it under `providers` in rig.yaml"),
  });
}

export function checkRules(check: AnyFileCheck, path: Path, code: string, ids?: (string | undefined)[]): void {
  for (const [id, index] of validItems(ids)) {
    if (RULE_IDS.includes(id)) continue;
    check.error([...path, index], code, {
      message: `unknown pattern rule \`${id}\``,
      why: "the rule that you meant to skip would keep firing.",
      fix: didYouMean(id, RULE_IDS),
    });
  }
}

/** The message never quotes the URL, which may hold a secret. */
export function checkUrl(check: AnyFileCheck, path: Path, code: string, text: string | undefined): void {
  if (text === undefined) return;
  const url = parseHttpUrl(text);
  if (!url) {
    check.error(path, code, {
      message: `\`${path.join(".")}\` is not an http or https URL`,
      why: "nothing could be sent to it.",
      fix: "write the whole URL, such as `http://localhost:8080/path`",
    });
  } else if (url.username || url.password) {
    check.error(path, code, {
      message: `\`${path.join(".")}\` holds a user name or password`,
      why: "such a URL cannot be fetched, and this file is meant for git.",
      fix: "remove the credentials from the URL",
    });
  }
}

/** The ids under `mask.detectors` that name a PII detector or pack. Each of the others is an error. */
export function checkMaskDetectors(
  check: FileCheck<unknown>,
  code: string,
  ids: readonly (string | undefined)[] | undefined,
): string[] {
  const known = DETECTOR_IDS.filter((each) => resolveDetectors([each])[0]?.kind === "pii");
  return validItems(ids).flatMap(([id, index]) => {
    if (known.includes(id)) return id;
    check.error(["mask", "detectors", index], code, {
      message: `\`${id}\` is not a PII detector`,
      why: "what you meant to mask would be sent as it is.",
      fix: didYouMean(id, known),
    });
    return [];
  });
}
