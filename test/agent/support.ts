import { runAgent } from "../../src/agent/run-agent.js";
import { buildGuards } from "../../src/guard/build-guards.js";
import { virtualClock } from "../../src/simulate/virtual-clock.js";
import { INJ, SUBTLE } from "../guard/support.js";
import { scriptedModel } from "../support/scripted-model.js";

export { INJ, SUBTLE };
export const RUDE = "You useless heap of scrap.";
export const EVIDENCE = "words of stage two";
export const READ = { readOnlyHint: true };
export const OWN = { openWorldHint: false };

export const calls = (...names: string[]) => ({ toolCalls: names.map((name) => ({ name })) });

/** Flags INJ and SUBTLE in results and RUDE in messages. `result` and `message` change stage 1 of each guard, and `stage2` both. */
export function moderatorScript({ result = {}, message = {}, stage2 = {} } = {}) {
  return ({ messages, outputSchema }) => {
    const text = messages[0].text.replace(/^<earlier_turns_(\w+)>.*?<\/earlier_turns_\1>/s, "");
    if (outputSchema)
      return { json: { excerpt: EVIDENCE, reason: EVIDENCE, injection: true, verdict: "abuse" }, ...stage2 };
    const change = /^\s*<tool/.test(text) ? result : message;
    return {
      text: [INJ, SUBTLE, RUDE].some((each) => text.includes(each)) ? "yes" : "no",
      ...(typeof change === "function" ? change(text) : change),
    };
  };
}

/** The real turn and guards, on scripted models and a clock that never sleeps. */
export function rig({ agent = "Done.", page = "Open 9 to 5.", moderator: changes = {}, config = {} } = {}) {
  const clock = virtualClock();
  const [logs, events, ran] = [[], [], []];
  const log = (entry) => logs.push(entry);
  const moderator = scriptedModel(moderatorScript(changes), { clock });
  const model = scriptedModel(agent, { clock });
  const guards = buildGuards({ moderator, clock, log, env: {}, ...config });
  const tool = (name, annotations, run) => ({
    name,
    annotations,
    run(...parameters) {
      ran.push(name);
      return run(...parameters);
    },
  });
  const tools = [
    tool("read_page", READ, () => page),
    tool("read_own", { ...READ, ...OWN }, () => "our own data"),
    tool("delete_rows", OWN, () => "deleted"),
  ];
  const onEvent = (event) => events.push(event);
  const turn = (options = {}) =>
    runAgent({ model, guards, tools, clock, log, onEvent, agentId: "a1", message: "When do you open?", ...options });
  return { clock, log, logs, events, ran, moderator, model, guards, tool, tools, turn };
}

export const json = (value) => JSON.stringify(value);
