import type { RigConfig } from "../base/rig-config.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { RULE_IDS } from "../detect/patterns/rules/pack.js";
import type { Path } from "../files/positions.js";
import { PROVIDER_NAMES } from "../models/providers.js";
import { type FileCheck, itemsOf } from "./file-check.js";

// Checks that route files and rig.yaml both need.

type Check = FileCheck<unknown>;

export function checkProvider(check: Check, path: Path, code: string, name: string, config: RigConfig): void {
  const known = [...new Set([...PROVIDER_NAMES, ...Object.keys(config.providers ?? {})])];
  if (known.includes(name)) return;
  check.error(path, code, {
    message: `unknown provider \`${name}\``,
    why: "there is no endpoint to send its calls to.",
    fix: didYouMean(name, known) + (suggest(name, known) ? "" : "; or declare it under `providers` in rig.yaml"),
  });
}

export function checkRules(check: Check, path: Path, code: string, ids?: (string | undefined)[]): void {
  for (const [id, index] of itemsOf(ids)) {
    if (RULE_IDS.includes(id)) continue;
    check.error([...path, index], code, {
      message: `unknown pattern rule \`${id}\``,
      why: "the rule that you meant to skip would keep firing.",
      fix: didYouMean(id, RULE_IDS),
    });
  }
}

/** The message never quotes the URL, which may hold a secret. */
export function checkUrl(check: Check, path: Path, code: string, text: string | undefined): void {
  if (text === undefined) return;
  const url = URL.parse(text);
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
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
