import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import type { Env, ProviderConfig } from "../base/rig-config.js";
import { addUsage, NO_USAGE } from "../base/usage.js";
import type { Answer, Target } from "./adapter.js";
import type { Ask } from "./ask-provider.js";
import { fillsAContext, isFewerThanWords } from "./estimate.js";
import { type Message, type Model, type ModelRequest, type ModelSource, trackText } from "./model.js";
import { ModelError } from "./model-error.js";
import { modelTraits } from "./model-traits.js";
import { costUsd, findTariff } from "./prices.js";
import { resolveEndpoint } from "./resolve-endpoint.js";
import { toWireNames } from "./wire-tools.js";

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
    return providerModel({ id, model, endpoint, traits: modelTraits(endpoint, model) });
  }

  return (id) => cached(models, id, create);
}

/** Everything about a call that doesn't depend on which API carries it. */
function providerModel(target: Target): Model {
  const { id, endpoint } = target;
  const tariff = findTariff(target);
  let opened: Promise<Ask> | undefined;

  return {
    id,
    untrustedBlock: endpoint.config.untrusted_block ?? endpoint.profile.untrustedBlock,
    ...(tariff && { price: { input: tariff.input, output: tariff.output } }),
    async complete(given, signal, onText) {
      signal?.throwIfAborted();
      opened ??= import("./ask-provider.js").then(({ askProvider }) => askProvider(target));
      const ask = await opened;
      const messages = given.messages.map((message) => withOwnNative(id, message));
      const { request, realNames } = toWireNames({ ...given, messages });
      const stream = trackText(onText);
      let usage = NO_USAGE;
      const onAnswer = ({ tokens }: Answer) => {
        const cost = costUsd(tariff, tokens);
        usage = addUsage(usage, { calls: 1, inputTokens: tokens.input, outputTokens: tokens.output, costUsd: cost });
      };

      const startedAt = performance.now();
      const answer = await ask(request, { signal, stream, onAnswer });
      const latencyMs = performance.now() - startedAt;
      if (await wasPromptCut(target, request, answer, (longer) => ask(longer, { signal, onAnswer }))) {
        const read = `${id} read only ${answer.tokens.input} tokens of the prompt.`;
        throw new ModelError("too-long", `${read} Send less, or raise the server's context.`);
      }
      stream.finish(answer.text);

      // A call that was cut short or refused may be incomplete, so it must not run.
      const isWhole = answer.stop === "end" || answer.stop === "tool_calls";
      const calls = isWhole ? answer.toolCalls : [];
      return {
        text: answer.text,
        toolCalls: calls.map((call) => ({ ...call, name: realNames?.get(call.name) ?? call.name })),
        stop: answer.stop,
        ...(answer.refusalCategory && { refusalCategory: answer.refusalCategory }),
        native: isWhole ? { model: id, turn: answer.native } : undefined,
        usage,
        latencyMs,
      };
    },
  };
}

/**
 * Servers that people run themselves may cut a prompt to fit their context, and still answer 200.
 * A guard makes this check itself, because what it found in the part that was read still stands.
 */
async function wasPromptCut(
  { endpoint: { profile, isLoopback } }: Target,
  request: ModelRequest,
  { tokens }: Answer,
  ask: (request: ModelRequest) => Promise<Answer>,
): Promise<boolean> {
  const isHosted = (profile.platform || profile.baseUrl) && !profile.selfHosted && !isLoopback;
  if (isHosted || request.reasoning === "off") return false;
  if (isFewerThanWords(tokens.input, request)) return true;
  if (!fillsAContext(tokens.input)) return false;
  // A prompt can come to 4,096 tokens by chance. Only a cut one counts no more when it is made longer.
  const system = request.system + " Go on.".repeat(32);
  const messages = request.messages.map((message) => ({ ...message, native: undefined }));
  const longer = await ask({ ...request, system, messages, maxOutputTokens: 16, reasoning: "off" });
  return fillsAContext(longer.tokens.input);
}

/** Another model's native turn is dropped: its thinking is signed for that model, in that API's form. */
function withOwnNative(id: string, message: Message): Message {
  if (message.role !== "assistant") return message;
  const { native } = message;
  return { ...message, native: isRecord(native) && native.model === id ? native.turn : undefined };
}
