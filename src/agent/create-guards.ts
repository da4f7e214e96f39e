import { CLOCK, checkOptions, FUNCTION, MODEL, OBJECT, oneOf, type Rule, rule, TEXT } from "../base/check-options.js";
import { InputError } from "../base/errors.js";
import { CLASSIFICATIONS, type RigConfig } from "../base/rig-config.js";
import { buildGuards, type Guards, type GuardsOptions } from "../guard/build-guards.js";
import { loadProjectOrWarn, withMaskFor } from "../project/load-project.js";
import { resolveConfig } from "../project/resolve-config.js";

export interface CreateGuardsOptions extends Omit<GuardsOptions, "keepIn" | "memory"> {
  /** The folder with `rig.yaml`. Default: `./modelrig`, if there is one. */
  project?: string;
}

const SWITCHED: Rule = rule("an object, such as { enabled: false }", OBJECT);

const RULES = {
  moderator: rule("a name such as `provider/model`, a function, or an object with `complete`", MODEL.or(FUNCTION)),
  tripwire: SWITCHED,
  moderation: SWITCHED,
  actions: rule('an object, such as { mode: "detect" }', OBJECT),
  classification: oneOf(...CLASSIFICATIONS),
  mask: rule('an object, such as { detectors: ["scrub@v1"] }', OBJECT),
  providers: OBJECT,
  models: FUNCTION,
  project: TEXT,
  clock: CLOCK,
  log: FUNCTION,
  env: OBJECT,
} satisfies Record<keyof CreateGuardsOptions, Rule>;

const REMEDIES = { model: "did you mean `moderator`?", scope: "move it under `moderation`" };

/** The guards of `rig.yaml`, which are the ones that `eval` and `simulate` measure. Options override the file. */
export function createGuards(options: CreateGuardsOptions = {}): Guards {
  checkOptions("createGuards", options, RULES, REMEDIES);
  const { project, tripwire, moderation, actions, mask, providers, moderator, ...runtime } = options;
  const given = asConfig({ tripwire, moderation, actions, mask, providers });
  const { config, stateDir, holdsPhi } = loadProjectOrWarn(project);
  const classification = options.classification ?? config.classification;
  return buildGuards({
    ...runtime,
    classification,
    keepIn: { stateDir, holdsPhi: holdsPhi || classification === "phi" },
    moderator: moderator ?? config.moderator,
    mask: withMaskFor([classification, holdsPhi && "phi"], { mask: given.mask ?? config.mask }).mask,
    providers: { ...config.providers, ...given.providers },
    tripwire: { ...config.tripwire, ...given.tripwire },
    moderation: { ...config.moderation, ...given.moderation },
    actions: { ...config.actions, ...given.actions },
  });
}

/** Puts options through the checks that the same keys get in `rig.yaml`. A key set to `undefined` overrides nothing. */
function asConfig(options: RigConfig): RigConfig {
  const { config, diagnostics } = resolveConfig("createGuards", () => JSON.stringify(options));
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return config;
}
