import { ModelrigError } from "../core/errors.js";
import { didYouMean } from "../core/suggest.js";
import { buildGuards, type Guards, type GuardsOptions } from "../guard/build-guards.js";
import { loadProject } from "../route/load-project.js";

export interface CreateGuardsOptions extends GuardsOptions {
  /** The folder with `rig.yaml`. Default: `./modelrig`, if there is one. */
  project?: string;
}

const OPTIONS = [
  "moderator",
  "tripwire",
  "moderation",
  "mask",
  "providers",
  "models",
  "project",
  "clock",
  "log",
  "env",
];
const GUARD_KEYS = ["enabled", "wait_ms", "timeout_ms", "except"];

/** The guards of `rig.yaml`, which are the ones that `eval` and `simulate` measure. Options override the file. */
export function createGuards({ project, ...options }: CreateGuardsOptions = {}): Guards {
  checkKeys(options, OPTIONS);
  checkKeys(options.tripwire, GUARD_KEYS);
  checkKeys(options.moderation, [...GUARD_KEYS, "scope"]);
  const { config } = loadProject(project);
  return buildGuards({
    ...config,
    ...options,
    moderator: options.moderator ?? config.moderator,
    mask: options.mask ?? config.mask,
    tripwire: { ...config.tripwire, ...options.tripwire },
    moderation: { ...config.moderation, ...options.moderation },
  });
}

/** In plain JavaScript, `{ model }` for `{ moderator }` would otherwise ship another guard than the one meant. */
function checkKeys(given: object | undefined, known: readonly string[]): void {
  const unknown = Object.keys(given ?? {}).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const remedy = unknown === "model" ? "did you mean `moderator`?" : didYouMean(unknown, known);
  throw new ModelrigError("guard/unknown-option", `createGuards has no option \`${unknown}\`: ${remedy}`);
}
