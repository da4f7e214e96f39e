import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { type AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { type Runnable, RunnableBinding } from "@langchain/core/runnables";
import { ImageDefuser } from "../agent/answer-stream.js";
import type { Holds } from "../session/holds.js";

/** LangGraph streams whatever a chat model emits, past any middleware. So this one stands in, and calls the real one unheard. */
export class DefusingModel extends BaseChatModel {
  readonly #model: Runnable;
  readonly #actions: Holds;

  constructor(model: Runnable, actions: Holds) {
    super({ disableStreaming: Object(model).disableStreaming === true });
    this.#model = model;
    this.#actions = actions;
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
    return new DefusingModel(bound, this.#actions);
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]) {
    const message: AIMessage = await this.#model.invoke(messages, { ...options, callbacks: [] });
    message.content = rewriteText(message.content, (text) => this.#actions.defuseImages(text));
    message.lc_kwargs.content = message.content;
    return { generations: [{ message, text: message.text }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    listeners?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const images = new ImageDefuser(this.#actions);
    const announce = async (message: AIMessageChunk) => {
      const chunk = new ChatGenerationChunk({ message, text: message.text });
      await listeners?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
      return chunk;
    };
    let lastText: AIMessageChunk | undefined;
    for await (const message of await this.#model.stream(messages, { ...options, callbacks: [] })) {
      if (message.text) lastText = message;
      yield announce(
        new AIMessageChunk({ ...message, content: rewriteText(message.content, (text) => images.write(text)) }),
      );
    }
    const rest = images.end();
    if (!rest || !lastText) return;
    const { id, content } = lastText;
    const block = typeof content === "string" ? undefined : content.findLast(({ type }) => type === "text");
    yield announce(
      new AIMessageChunk({ id, content: block ? [{ type: "text", index: block.index, text: rest }] : rest }),
    );
  }
}

function rewriteText(content: BaseMessage["content"], rewrite: (text: string) => string): BaseMessage["content"] {
  if (typeof content === "string") return rewrite(content);
  return content.map((block) => (block.type === "text" ? { ...block, text: rewrite(String(block.text)) } : block));
}
