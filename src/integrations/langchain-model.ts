import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel, type BindToolsInput } from "@langchain/core/language_models/chat_models";
import { type AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import { ChatGenerationChunk } from "@langchain/core/outputs";
import { type Runnable, RunnableBinding } from "@langchain/core/runnables";
import { defuseInTurn, type ImageDefuser } from "../agent/answer-stream.js";

/** LangGraph streams whatever a chat model emits, past any middleware. So this one stands in, and calls the real one unheard. */
export class DefusingModel extends BaseChatModel {
  readonly #model: Runnable;
  readonly #openText: () => ImageDefuser;

  constructor(model: Runnable, openText: () => ImageDefuser) {
    super({ disableStreaming: Object(model).disableStreaming === true });
    this.#model = model;
    this.#openText = openText;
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
    return new DefusingModel(bound, this.#openText);
  }

  async _generate(messages: BaseMessage[], options: this["ParsedCallOptions"]) {
    const message: AIMessage = await this.#model.invoke(messages, { ...options, callbacks: [] });
    const { content, tool_calls: calls = [] } = message;
    const count = typeof content === "string" ? 1 : content.filter(({ type }) => type === "text").length;
    message.content = rewriteText(content, defuseInTurn(this.#openText(), count, { goesOn: calls.length > 0 }));
    message.lc_kwargs.content = message.content;
    return { generations: [{ message, text: message.text }] };
  }

  override async *_streamResponseChunks(
    messages: BaseMessage[],
    options: this["ParsedCallOptions"],
    listeners?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const images = this.#openText();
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
      yield announce(
        new AIMessageChunk({ ...message, content: rewriteText(message.content, (text) => images.write(text)) }),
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

function rewriteText(content: BaseMessage["content"], rewrite: (text: string) => string): BaseMessage["content"] {
  if (typeof content === "string") return rewrite(content);
  return content.map((block) => (block.type === "text" ? { ...block, text: rewrite(String(block.text)) } : block));
}
