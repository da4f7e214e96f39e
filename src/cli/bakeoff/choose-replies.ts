import { ownModel } from "../../bakeoff/arms.js";
import type { ProviderConfig } from "../../base/rig-config.js";
import { PROVIDER_NAMES } from "../../models/providers.js";
import { resolveEndpoint } from "../../models/resolve-endpoint.js";
import type { Route } from "../../project/route.js";
import { isFile } from "../../project/route-source.js";
import { recordedModels } from "../../trials/recording.js";
import { besideRoute } from "./beside-route.js";

type Providers = Record<string, ProviderConfig>;

export interface Replies {
  /** Answers in both arms, or in the first arm of a swap. */
  model: string;
  providers: Providers;
  replay?: string;
  /** The unset variable that made the run fall back on the route's recording. */
  missingKey?: string;
}

/** A replay resolves its model's endpoint, but never calls it. */
const NEVER_CALLED: ProviderConfig = { base_url: "http://recording.invalid" };

const providerOf = (model: string) => model.split("/", 1).join();

/** Live calls, unless a replay was asked for, or no call was asked for and none could be made. */
export function chooseReplies(
  route: Route,
  providers: Providers,
  flags: { candidate?: string; swap?: string; record?: string; replay?: string; dryRun?: boolean },
): Replies {
  const { candidate, swap, record, dryRun } = flags;
  const wanted = candidate ?? ownModel(route);
  if (record) return { model: wanted, providers, replay: flags.replay };

  const recording = besideRoute(route, ".recording.jsonl");
  const mayFallBack = !(candidate || swap || dryRun || flags.replay) && isFile(recording);
  const missingKey = mayFallBack ? missingKeyOf(wanted, providers) : undefined;
  const replay = missingKey ? recording : flags.replay;
  if (!replay) return { model: wanted, providers };

  const recorded = recordedModels(replay).filter((id) => id !== swap);
  const model = candidate || recorded.includes(wanted) ? wanted : (recorded[0] ?? wanted);
  const standIn = PROVIDER_NAMES.includes(providerOf(model)) ? {} : { [providerOf(model)]: NEVER_CALLED };
  return { model, providers: { ...standIn, ...providers }, replay, missingKey };
}

function missingKeyOf(model: string, providers: Providers): string | undefined {
  const { key, keyVariable, isLoopback } = resolveEndpoint(providerOf(model), providers, process.env);
  return key || isLoopback ? undefined : keyVariable;
}
