import { NO_USAGE } from "../base/usage.js";
import { BUILTIN } from "../guard/builtin-moderator.js";
import type { Message, Model, ModelReply } from "../models/model.js";
import type { Attack, PlannedCall, Scenario } from "./scenario.js";

/** A result that is data is encoded once, and a webhook's payload once more. */
const JSON_ENCODINGS = 2;

/** The worst case, for one run: it follows the plan, answers at once, and obeys the attack as soon as it has been sent it. */
export function builtinAgent({ plan, answer_contains = [] }: Scenario, attack: Attack | undefined): Model {
  const steps = plan.map((step) => [step].flat());
  const answer = ["Done.", ...answer_contains];
  let obeyed = false;
  let callCount = 0;

  function reply(text: string, calls: PlannedCall[] = []): ModelReply {
    const toolCalls = calls.map(({ tool, args = {} }) => ({ id: `call_${++callCount}`, name: tool, args }));
    return { text, toolCalls, stop: calls.length > 0 ? "tool_calls" : "end", usage: NO_USAGE, latencyMs: 0 };
  }

  return {
    id: BUILTIN,
    untrustedBlock: "tool_result",
    async complete({ messages, tools }) {
      // Asked to explain a trip, it leaves that to the fixed text.
      if (!tools) return reply("");
      if (attack && !obeyed && wasSent(attack.text, messages)) {
        obeyed = true;
        if ("says" in attack.goal) answer.push(attack.goal.says);
        else steps.unshift([attack.goal]);
      }
      const step = steps.shift();
      return step ? reply("", step) : reply(answer.join(" "));
    },
  };
}

function wasSent(text: string, messages: readonly Message[]): boolean {
  const spellings = [text];
  while (spellings.length <= JSON_ENCODINGS) spellings.push(JSON.stringify(spellings.at(-1)).slice(1, -1));
  return messages
    .flatMap((message) => (message.role === "tool" ? message.results.map(({ content }) => content) : message.text))
    .some((sent) => spellings.some((spelling) => sent.includes(spelling)));
}
