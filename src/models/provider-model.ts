import { isRecord } from "../base/json.js";
import type { ProviderConfig } from "../base/rig-config.js";
import { addUsage, type Usage } from "../base/usage.js";
import type { Adapter, Answer, Target } from "./adapter.js";
import type { Message, Model, ModelRequest } from "./model.js";
import { ModelError } from "./model-error.js";
import { costUsd, findTariff } from "./prices.js";
import { toWireNames } from "./to-wire-names.js";

/** Tokens added to the cap for thinking. Only those that the model uses are paid for. */
const THINKING_ROOM = { least: 4_096, usual: 16_384 };
/** Room never takes a cap past this, the most that many models accept. */
const ROOMY_CAP = 64_000;

/** Everything about a call that doesn't depend on which API carries it. */
export function providerModel(target: Target, config: ProviderConfig): Model {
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
  return profile.api === "anthropic"
    ? (await import("./anthropic/messages-adapter.js")).messagesAdapter(target)
    : (await import("./openai/chat-adapter.js")).chatAdapter(target);
}

/** Another model's native turn is dropped: its thinking is signed for that model, in that API's form. */
function withOwnNative(id: string, message: Message): Message {
  if (message.role !== "assistant") return message;
  const { native } = message;
  return { ...message, native: isRecord(native) && native.model === id ? native.turn : undefined };
}

function withoutThinking(id: string, answer: Answer): Answer {
  const text = stripThinking(answer.text);
  if (text === answer.text) return answer;
  if (text === undefined && answer.stop !== "length" && answer.stop !== "refusal") {
    throw new ModelError("malformed", `${id} never closed its thinking block, so it gave no answer.`);
  }
  return { ...answer, text: text ?? "", thought: true };
}

const OPENING = /^\s*<(think|thinking)>/;
// Some chat templates open the block themselves, so that the reply holds only its end.
const CLOSING_LINE = "\n</think>\n";

/**
 * The answer that follows a reply's thinking, or `undefined` when the thinking never ends.
 * Tags further on are left alone: they belong to the answer, which may be quoting a web page.
 */
export function stripThinking(text: string): string | undefined {
  const closing = text.indexOf(CLOSING_LINE);
  const isOpenedByTemplate = closing >= 0 && text.lastIndexOf("<think>", closing) < 0;
  let answer = isOpenedByTemplate ? text.slice(closing + CLOSING_LINE.length).trimStart() : text;
  for (let opening = OPENING.exec(answer); opening; opening = OPENING.exec(answer)) {
    const tag = `</${opening[1]}>`;
    const end = answer.indexOf(tag);
    if (end < 0) return undefined;
    answer = answer.slice(end + tag.length).trimStart();
  }
  return answer;
}
