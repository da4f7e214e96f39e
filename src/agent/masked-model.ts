import { mapStrings, stringifyJson } from "../base/json.js";
import { JointMasker, maskAsJson } from "../detect/joint-masker.js";
import type { Message, Model, OnText, ToolCall } from "../models/model.js";

type AssistantMessage = Extract<Message, { role: "assistant" }>;

const identify = ({ text, toolCalls }: Pick<AssistantMessage, "text" | "toolCalls">) =>
  stringifyJson([text, toolCalls]);

/**
 * A model that is sent placeholders, and whose answers and tool calls get the real values back. It serves one turn:
 * the conversation keeps real values, and the next turn masks them again, so no mapping is ever stored.
 */
export function withMasking(model: Model, detectors: readonly string[]): Model {
  const masker = new JointMasker(detectors);
  /** What the model wrote in this turn goes back to it untouched, with its thinking, which a provider may have signed. */
  const ownWords = new Map<string, AssistantMessage>();

  function rewrite(message: Message, change: (text: string) => string): Message {
    if (message.role === "user") return { role: "user", text: change(message.text) };
    if (message.role === "tool") {
      return {
        role: "tool",
        results: message.results.map((result) => ({ ...result, content: change(result.content) })),
      };
    }
    const rewriteCall = (call: ToolCall) => ({ ...call, args: maskAsJson(call.args, change) });
    return (
      ownWords.get(identify(message)) ?? {
        role: "assistant",
        text: change(message.text),
        toolCalls: message.toolCalls.map(rewriteCall),
      }
    );
  }

  return {
    ...model,
    async complete(request, signal, onText) {
      const { system, messages } = await masker.mask(
        (change) => ({
          system: change(request.system),
          messages: request.messages.map((each) => rewrite(each, change)),
        }),
        signal,
      );

      const restore = (text: string) => masker.memory.placeholders.restorePlainly(text);
      const pieces = onText && restorePieces(restore, onText);
      const reply = await model.complete({ ...request, system, messages }, signal, pieces?.write);
      pieces?.end();
      const toolCalls = reply.toolCalls.map((call) => ({ ...call, args: mapStrings(call.args, restore) }));
      const restored = { ...reply, text: restore(reply.text), toolCalls, native: undefined };
      ownWords.set(identify(restored), {
        role: "assistant",
        text: reply.text,
        toolCalls: reply.toolCalls,
        native: reply.native,
      });
      return restored;
    },
  };
}

/** Holds a placeholder until its word has ended, since the rest of the word may show that it stands in a URL. */
function restorePieces(restore: (text: string) => string, onText: OnText): { write: OnText; end(): void } {
  let passed = "";
  let undecided = "";
  let shownChars = 0;

  function pass(chars: number): void {
    const decided = undecided.slice(0, chars);
    undecided = undecided.slice(chars);
    passed += decided;
    // What stands before a placeholder matters too, so the text is restored from its start.
    const shown = decided.includes("[") ? restore(passed).slice(shownChars) : decided;
    shownChars += shown.length;
    if (shown !== "") onText(shown);
  }

  return {
    write(piece) {
      undecided += piece;
      const opening = undecided.indexOf("[", Math.max(undecided.lastIndexOf(" "), undecided.lastIndexOf("\n")));
      pass(opening < 0 ? undecided.length : opening);
    },
    end: () => pass(undecided.length),
  };
}
