import { dirname, resolve } from "node:path";
import type { Diagnostic } from "../base/errors.js";
import { parseModerator } from "../base/moderator-name.js";
import type { RigConfig } from "../base/rig-config.js";
import { didYouMean } from "../base/suggest.js";
import { matchesGlob } from "../base/text.js";
import { DETECTOR_IDS, resolveDetectors } from "../detect/catalog.js";
import { orUndefined } from "../files/read-text.js";
import { PROFILE_NAMES, PROVIDER_NAMES, providerOf } from "../models/providers.js";
import {
  checkMaskDetectors,
  checkProvider,
  checkRules,
  checkUrl,
  type FileCheck,
  hideSecretLines,
  startCheck,
  validItems,
} from "./file-check.js";
import { RIG_SCHEMA } from "./rig-schema.js";
import { type FileTree, parseSettings } from "./route-files.js";

/**
 * With any diagnostic, `config` is a best effort: enough to check routes against, never to run.
 * With `tree`, the module that it names must be there.
 */
export function resolveConfig(
  file: string,
  read: () => string,
  tree?: FileTree,
): { config: RigConfig; diagnostics: Diagnostic[] } {
  let diagnostics: readonly Diagnostic[] = [];
  const document = orUndefined(
    () => parseSettings(read(), file),
    (found) => {
      diagnostics = found;
    },
  );
  // A file that holds only comments sets nothing.
  if (!document || document.value === null) return { config: {}, diagnostics: diagnostics.map(hideSecretLines) };

  const check = startCheck<RigConfig>(document, RIG_SCHEMA, "rig");
  const config = check.content;
  checkModerator(check, tree);
  checkModel(check, ["agent", "model"], config.agent?.model);
  for (const guard of ["tripwire", "moderation"] as const) {
    checkRules(check, [guard, "except"], "rig/unknown-rule", config[guard]?.except);
  }
  checkActionRules(check);
  checkMaskDetectors(check, "rig/unknown-detector", config.mask?.detectors);
  checkProviders(check);
  checkServers(check);
  checkUrl(check, ["search", "base_url"], "rig/bad-url", config.search?.base_url);
  checkUrl(check, ["events", "webhook"], "rig/bad-url", config.events?.webhook);
  return { config, diagnostics: check.diagnostics.map(hideSecretLines) };
}

function checkModel(check: FileCheck<RigConfig>, path: string[], model: string | undefined): void {
  if (!model?.includes("/")) return;
  checkProvider(check, path, "rig/unknown-provider", providerOf(model), check.content);
}

/** A module is never imported here: checking a project must not run its code. */
function checkModerator(check: FileCheck<RigConfig>, tree?: FileTree): void {
  const path = ["moderator"];
  const { kind, target } = parseModerator(check.content.moderator ?? "builtin");
  if (kind === "model") checkModel(check, path, target);
  if (kind === "service") checkUrl(check, path, "rig/bad-url", target);
  if (kind === "module" && tree && !tree.isFile(resolve(dirname(check.document.file), target))) {
    check.error(path, "rig/missing-module", {
      message: `there is no file \`${target}\``,
      why: "the guards would have nothing to judge with.",
      fix: "create it, or correct the path, which starts at this file's folder",
    });
  }
  if (kind !== "detector") return;
  const known = DETECTOR_IDS.filter((each) => resolveDetectors([each])[0]?.kind === "injection");
  if (known.includes(target)) return;
  check.error(path, "rig/unknown-detector", {
    message: `\`${target}\` is not an injection detector`,
    why: "the guards would have nothing to judge with.",
    fix: didYouMean(target, known),
  });
}

function checkActionRules(check: FileCheck<RigConfig>): void {
  const rules = validItems(check.content.actions?.rules);
  for (const [{ tool, when, then }, index] of rules) {
    if (tool === undefined) continue;
    const path = ["actions", "rules", index];
    const covers = ([earlier, at]: (typeof rules)[number]) =>
      at < index && earlier.tool !== undefined && !earlier.when && matchesGlob(tool, earlier.tool);
    const [covering] = rules.find(covers) ?? [];
    if (covering) {
      check.error([...path, "tool"], "rig/unreachable-rule", {
        message: `this rule never applies, because the earlier rule for \`${covering.tool}\` fits all its calls`,
        why: "the first rule that fits decides.",
        fix: "move this rule above that one, or remove it",
      });
    }
    for (const [argument, patterns] of Object.entries(then === "allow" ? (when ?? {}) : {})) {
      // A star that touches the domain's name, as in `*example.org` or `*@example.org*`.
      const isLoose = (pattern: unknown) =>
        /^(?:[^/]{0,200}@|https?:\/\/)(?:\*[\w-]|[^/]{0,200}[\w-]\*)|^\*[\w-]{1,63}\.(?:com|org|net)$/i.test(
          String(pattern),
        );
      if (![patterns].flat().some(isLoose)) continue;
      check.error([...path, "when", argument], "rig/loose-rule", {
        message: "this pattern also fits domains that anyone can register",
        why: "`*example.org` fits `evil-example.org`, and `example.org*` fits `example.org.evil.net`.",
        fix: "write `*@example.org`, `*@*.example.org` or `https://example.org/*`",
      });
    }
  }
}

function checkProviders(check: FileCheck<RigConfig>): void {
  for (const [name, { base_url, profile }] of Object.entries(check.content.providers ?? {})) {
    const path = ["providers", name];
    checkUrl(check, [...path, "base_url"], "rig/bad-url", base_url);
    if (name === "builtin" || !/^[^\s/]+$/.test(name)) {
      const fix = "rename it: a provider's name holds no `/` or space, and is not `builtin`";
      const why = "a model is written `provider/model`, or `builtin`.";
      check.error(path, "rig/bad-provider", { message: `\`${name}\` cannot name a provider`, why, fix }, "key");
    } else if (base_url === undefined && profile === undefined && !PROFILE_NAMES.includes(name)) {
      const message = `\`${name}\` is not a known provider, and has no \`base_url\` or \`profile\``;
      const fix = `add \`base_url\`; or, for a known provider, ${didYouMean(name, PROVIDER_NAMES)}`;
      check.error(path, "rig/bad-provider", { message, why: "there is no endpoint to send its calls to.", fix }, "key");
    }
  }
}

function checkServers(check: FileCheck<RigConfig>): void {
  for (const [name, server] of Object.entries(check.content.mcp_servers ?? {})) {
    const path = ["mcp_servers", name];
    checkUrl(check, [...path, "url"], "rig/bad-url", server.url);
    const isStarted = server.command !== undefined && server.url === undefined && !server.headers;
    const isReached = server.url !== undefined && server.command === undefined && !server.args && !server.env;
    if (isStarted || isReached) continue;
    check.error(
      path,
      "rig/bad-server",
      {
        message: `\`${name}\` needs either a \`command\` or a \`url\``,
        why: "a server is started here or reached over HTTP, and the other way's keys would be ignored.",
        fix: "give `command` with `args` and `env`, or `url` with `headers`",
      },
      "key",
    );
  }
}
