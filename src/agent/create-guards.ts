import { buildGuards, type Guards, type GuardsOptions } from "../guard/build-guards.js";
import { loadProject } from "../route/load-project.js";

export interface CreateGuardsOptions extends GuardsOptions {
  /** The folder with `rig.yaml`. Default: `./modelrig`, if there is one. */
  project?: string;
}

/** The guards of `rig.yaml`, which are the ones that `eval` and `simulate` measure. Options override the file. */
export function createGuards({ project, ...options }: CreateGuardsOptions = {}): Guards {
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
