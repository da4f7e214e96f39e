import { cached } from "../base/collections.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import type { Env, ProviderConfig } from "../base/rig-config.js";
import { addUsage, type Usage } from "../base/usage.js";
import { type Adapter, type Answer, filteredAnswer, type Target } from "./adapter.js";
import type { Message, Model, ModelRequest, ModelSource } from "./model.js";
import { ModelError } from "./model-error.js";
import { modelTraits } from "./model-traits.js";
import { costUsd, findTariff } from "./prices.js";
import { Rejection, throwUnlessFiltered } from "./read-failure.js";
import { resolveEndpoint } from "./resolve-endpoint.js";
import { withoutThinking } from "./thinking.js";
import { toWireNames } from "./to-wire-names.js";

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

/** Tokens added to the cap for thinking. Only those that the model uses are paid for. */
const THINKING_ROOM = { least: 4_096, usual: 16_384 };
/** Room never takes a cap past this, the most that many models accept. */
const ROOMY_CAP = 64_000;

/** Everything about a call that doesn't depend on which API carries it. */
function providerModel(target: Target, config: ProviderConfig): Model {
  const { id, endpoint, traits } = target;
  const tariff = findTariff(target, config.prices);
  let adapter: Promise<Adapter> | undefined;
  // Set when a model that the table calls plain is seen to spend its whole cap on thinking.
  let needsRoom = false;

  function thinkingRoom({ reasoning }: ModelRequest): number {
    if (traits.thinks === "always") return reasoning === "off" ? THINKING_ROOM.least : THINKING_ROOM.usual;
    if (traits.thinks === "unless-off" && reasoning !== "off") return THINKING_ROOM.usual;
    return needsRoom ? THINKING_ROOM.least : 0;
  }

  function capFor(request: ModelRequest): number {
    const asked = request.maxOutputTokens;
    return Math.max(asked, Math.min(asked + thinkingRoom(request), ROOMY_CAP));
  }

  const usageOf = ({ tokens }: Answer): Usage => ({
    calls: 1,
    inputTokens: tokens.input,
    outputTokens: tokens.output,
    costUsd: costUsd(tariff, tokens),
  });

  return {
    id,
    untrustedBlock: config.untrusted_block ?? endpoint.profile.untrustedBlock,
    ...(tariff && { price: { input: tariff.input, output: tariff.output } }),
    async complete(given, signal) {
      signal?.throwIfAborted();
      adapter ??= loadAdapter(target);
      const send = await adapter;
      const messages = given.messages.map((message) => withOwnNative(id, message));
      const { request, realNames } = toWireNames({ ...given, messages });
      if (!traits.sampling) request.temperature = request.topP = undefined;
      if (traits.toolsNeedThinkingOff && request.tools?.length) request.reasoning = "off";
      const ask = async (maxOutputTokens: number) =>
        withoutThinking(id, await send({ ...request, maxOutputTokens }, signal));

      const startedAt = performance.now();
      const cap = capFor(request);
      let answer = await ask(cap);
      let usage = usageOf(answer);
      const wasCutByThinking = answer.stop === "length" && answer.thought;
      needsRoom ||= wasCutByThinking;
      if (wasCutByThinking && capFor(request) > cap) {
        answer = await ask(capFor(request));
        usage = addUsage(usage, usageOf(answer));
      }

      // A call that was cut short or refused may be incomplete, so it must not run.
      const isWhole = answer.stop === "end" || answer.stop === "tool_calls";
      const calls = isWhole ? answer.toolCalls : [];
      return {
        text: answer.text,
        toolCalls: calls.map((call) => ({ ...call, name: realNames?.get(call.name) ?? call.name })),
        stop: answer.stop,
        native: isWhole ? { model: id, turn: answer.native } : undefined,
        usage,
        latencyMs: performance.now() - startedAt,
      };
    },
  };
}

async function loadAdapter(target: Target): Promise<Adapter> {
  const { key, keyVariable, isLoopback, profile } = target.endpoint;
  if (!key && keyVariable && !isLoopback) throw new ModelError("auth", `${target.id} needs a key. Set ${keyVariable}.`);
  if (key && !/^[ -~]+$/.test(key)) {
    throw new ModelError("auth", `${keyVariable} holds a line break or a character that no key has. Set it again.`);
  }
  const post = await (await import("./connection.js")).connect(target);
  const adapter =
    profile.api === "anthropic"
      ? (await import("./anthropic/messages-adapter.js")).messagesAdapter(target, post)
      : (await import("./openai/chat-adapter.js")).chatAdapter(target, post);
  return (request, signal) =>
    adapter(request, signal).catch((error: unknown) => {
      if (!(error instanceof Rejection)) throw error;
      throwUnlessFiltered(target, error);
      return filteredAnswer();
    });
}

/** Another model's native turn is dropped: its thinking is signed for that model, in that API's form. */
function withOwnNative(id: string, message: Message): Message {
  if (message.role !== "assistant") return message;
  const { native } = message;
  return { ...message, native: isRecord(native) && native.model === id ? native.turn : undefined };
}
