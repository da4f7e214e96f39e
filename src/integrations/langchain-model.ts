import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import {
  AIMessage,
  AIMessageChunk,
  type BaseMessage,
  type ToolCall,
  type ToolCallChunk,
} from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { type Runnable, RunnableBinding } from "@langchain/core/runnables";
import { mapValues } from "es-toolkit/object";
import { defuseInTurn, type StepDefuser } from "../agent/image-defuser.js";
import { defuseReasoning, restoreReasoning } from "../session/reasoning-images.js";

interface Defusing {
  openText(): StepDefuser;
  /** Absent for a call whose arguments go to a real tool, and not to the person. */
  openArguments(tool: string): StepDefuser | undefined;
}

/** LangGraph streams whatever a chat model emits, past any middleware. So this one stands in, and calls the real one unheard. */
export class DefusingModel extends BaseChatModel {
  readonly #model: Runnable;
  readonly #defusing: Defusing;

  constructor(model: Runnable, defusing: Defusing) {
    super({ disableStreaming: Object(model).disableStreaming === true });
    this.#model = model;
    this.#defusing = defusing;
  }

  _llmType(): string {
    return "modelrig";
  }

  /** Other middleware tells providers apart by this. */
  override getName(): string {
    return this.#model.getName();
  }

  override bindTools(tools: BindToolsInput[], settings?: object): DefusingModel {
    const model = this.#model;
    const bind = (chat: Runnable) => Object(chat).bindTools(tools, settings) as Runnable;
    const bound = RunnableBinding.isRunnableBinding(model)
      ? bind(model.bound).withConfig({ ...model.config, ...model.kwargs })
      : bind(model);
    return new DefusingModel(bound, this.#defusing);
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]) {
    const message: AIMessage = await this.#model.invoke(messages, { ...options, callbacks: [] });
    const { content, tool_calls: calls = [] } = message;
    const count = typeof content === "string" ? 1 : content.filter(({ type }) => type === "text").length;
    const defuse = defuseInTurn(this.#defusing.openText(), count, { goesOn: calls.length > 0 });
    const defused = {
      ...rewriteMessage(message, defuseReasoning, defuse),
      tool_calls: calls.map((call) => this.#defuseCall(call)),
    };
    Object.assign(message, defused);
    Object.assign(message.lc_kwargs, defused);
    return { generations: [{ message, text: message.text }] };
  }

  #defuseCall(call: ToolCall): ToolCall {
    const images = this.#defusing.openArguments(call.name);
    return images ? { ...call, args: JSON.parse(images.write(JSON.stringify(call.args))) } : call;
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    listeners?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const images = this.#defusing.openText();
    // Only the first chunk of a call names its tool.
    const calls = new Map<number | undefined, StepDefuser | undefined>();
    const defuseChunk = (chunk: ToolCallChunk) => {
      if (chunk.name) calls.set(chunk.index, this.#defusing.openArguments(chunk.name));
      return { ...chunk, args: calls.get(chunk.index)?.write(chunk.args ?? "") ?? chunk.args };
    };
    const announce = async (message: AIMessageChunk) => {
      const chunk = new ChatGenerationChunk({ message, text: message.text });
      await listeners?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
      return chunk;
    };
    let lastText: AIMessageChunk | undefined;
    let goesOn = false;
    for await (const message of await this.#model.stream(messages, { ...options, callbacks: [] })) {
      if (message.text) lastText = message;
      goesOn ||= Boolean(message.tool_call_chunks?.length || message.tool_calls?.length);
      const defused = rewriteMessage(message, defuseReasoning, (text) => images.write(text));
      yield announce(
        new AIMessageChunk({ ...message, ...defused, tool_call_chunks: message.tool_call_chunks?.map(defuseChunk) }),
      );
    }
    const rest = images.endStep({ goesOn });
    if (!rest || !lastText) return;
    const { id, content } = lastText;
    const block = typeof content === "string" ? undefined : content.findLast(({ type }) => type === "text");
    yield announce(
      new AIMessageChunk({ id, content: block ? [{ type: "text", index: block.index, text: rest }] : rest }),
    );
  }
}

/** The message as its provider must get it back. */
export function withOwnReasoning(message: BaseMessage): BaseMessage {
  if (!AIMessage.isInstance(message)) return message;
  return new AIMessage({ ...message, ...rewriteMessage(message, restoreReasoning) });
}

/** Each provider has its own name for reasoning, in a block of content or beside the content. */
const REASONING = /reasoning|thinking/;

function rewriteMessage(
  { content, additional_kwargs: extras }: BaseMessage,
  rewriteReasoning: <Reasoning>(reasoning: Reasoning) => Reasoning,
  rewriteText = (text: string) => text,
) {
  const rewriteBlock = (block: Exclude<typeof content, string>[number]) => {
    if (block.type === "text") return { ...block, text: rewriteText(String(block.text)) };
    return REASONING.test(block.type) ? rewriteReasoning(block) : block;
  };
  return {
    content: typeof content === "string" ? rewriteText(content) : content.map(rewriteBlock),
    additional_kwargs: mapValues(extras, (value, key) =>
      REASONING.test(String(key)) ? rewriteReasoning(value) : value,
    ),
  };
}
