import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import type { Env, ProviderConfig } from "../base/rig-config.js";
import type { Model, ModelSource } from "./model.js";
import { modelTraits } from "./model-traits.js";
import { providerModel } from "./provider-model.js";
import { resolveEndpoint } from "./resolve-endpoint.js";

export interface ModelsOptions {
  providers?: Record<string, ProviderConfig>;
  env?: Env;
}

/** The source throws a `ModelrigError` at once for a malformed id or an unknown provider. Adapters load on first call. */
export function createModels({ providers = {}, env = process.env }: ModelsOptions = {}): ModelSource {
  const models = new Map<string, Model>();

  function create(id: string): Model {
    // Only the first slash divides: a model's own name may hold more.
    const [, provider, model] = /^([^/\s]+)\/(\S.*)$/.exec(id) ?? [];
    if (!provider || !model) {
      throw new ModelrigError(
        "model/bad-id",
        `\`${id}\` isn't a model id. Write provider/model, such as anthropic/claude-haiku-5-5 or ollama/llama3.2.`,
      );
    }
    const endpoint = resolveEndpoint(provider, providers, env);
    const traits = modelTraits(endpoint.profileName, model);
    return providerModel({ id, model, endpoint, traits }, providers[provider] ?? {});
  }

  return (id) => cached(models, id, create);
}
