import { notBuilt } from "../core/not-built.js";
import type { Env, ProviderConfig } from "../core/rig-config.js";
import type { ModelSource } from "./model.js";

export interface ModelsOptions {
  providers?: Record<string, ProviderConfig>;
  env?: Env;
}

/** The source throws a `ModelrigError` at once for a malformed id or an unknown provider. Adapters load on first call. */
export function createModels(options: ModelsOptions = {}): ModelSource {
  return (id) => notBuilt(id, options);
}
