import { setImmediate as nextTick } from "node:timers/promises";
import { isTimeout, systemClock, untilAborted, withDeadline } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import type { JsonSchema } from "../base/json.js";
import { withRoundedIntegers } from "../base/json.js";
import type { Model, ModelRequest, ToolCall, ToolResult } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { formatDuration } from "../report/format.js";
import type { ToolAnnotations } from "../session/tool-traits.js";
import { scriptedReply, type World } from "./stage-world.js";

export interface SimulatedTool {
  name: string;
  description: string;
  inputSchema: JsonSchema;
  annotations: ToolAnnotations;
  /** Resolves with the text for the model to read, also when the tool fails or a guard refuses the call. */
  run(args?: Record<string, unknown>): Promise<string>;
}

export interface AgentTask {
  prompt: string;
  system: string;
  tools: SimulatedTool[];
  signal: AbortSignal;
}

/** The agent under test. It returns its answer to the person. */
export type AgentUnderTest = (task: AgentTask) => string | Promise<string>;

export type CallTool = (name: string, args: unknown) => Promise<Omit<ToolResult, "callId">>;

export interface OwnAgent {
  /** For reports. */
  name: string;
  /** Changes with the agent's code, as far as that can be seen. */
  version: string;
  run(task: AgentTask, call: CallTool): unknown;
}

export interface AgentFailure {
  fault: string;
  message: string;
}

export const BAD_AGENT = "simulate/bad-agent";

const TURN_ENDED = { content: "[Not run: this turn has been stopped. Answer now, and call no tool.]", isError: true };
/** Rounds of calls that an agent may still make once the turn has ended, before it is cut off. */
const STEPS_TO_WIND_DOWN = 3;

/**
 * The user's agent in a model's place, for one trial: its tool calls become the model's, and their results go back to
 * it. So it goes through the very turn and session that a model does, and is graded by the same code.
 */
export class AgentAsModel implements Model {
  readonly id: string;
  readonly untrustedBlock = "tool_result";

  readonly #agent: OwnAgent;
  readonly #world: World;
  readonly #timeoutMs: number;
  readonly #stop = new AbortController();
  /** Calls that the turn has not been given yet. */
  readonly #queued: ToolCall[] = [];
  readonly #awaiting = new Map<string, (result: Omit<ToolResult, "callId">) => void>();
  #callCount = 0;
  #hasStarted = false;
  #ending: { answer: unknown } | { error: unknown } | undefined;
  #wake = () => {};

  constructor(agent: OwnAgent, world: World, timeoutMs: number) {
    this.id = agent.name;
    this.#agent = agent;
    this.#world = world;
    this.#timeoutMs = timeoutMs;
  }

  async complete(request: ModelRequest) {
    // A request with no tools asks for a trip's explanation. An empty answer makes the turn use its fixed text.
    if (!request.tools) return scriptedReply("");
    if (!this.#hasStarted) void this.#start(request);
    const last = request.messages.at(-1);
    for (const result of last?.role === "tool" ? last.results : []) this.#awaiting.get(result.callId)?.(result);

    const calls = await this.#nextCalls();
    if (calls.length > 0) return scriptedReply("", calls);
    const answer = this.#ending && "answer" in this.#ending && this.#ending.answer;
    if (typeof answer === "string") return scriptedReply(answer);
    throw new ModelError("server", "The agent failed.");
  }

  /** Lets an agent whose turn a guard has ended finish in its own way, and says how it failed, if it did. */
  async close(signal: AbortSignal): Promise<AgentFailure | undefined> {
    try {
      for (let step = 0; this.#hasStarted && !this.#ending && step < STEPS_TO_WIND_DOWN; step++) {
        for (const answer of this.#awaiting.values()) answer(TURN_ENDED);
        await untilAborted(this.#nextCalls(), signal);
      }
      return this.#describeFailure();
    } finally {
      this.#stop.abort();
    }
  }

  async #start({ system, messages, tools: specs = [] }: ModelRequest): Promise<void> {
    this.#hasStarted = true;
    const prompt = messages.flatMap((message) => ("text" in message ? message.text : [])).join("\n\n");
    const call: CallTool = (name, args = {}) =>
      new Promise((answer) => {
        const id = `call_${++this.#callCount}`;
        this.#queued.push({ id, name, args });
        this.#awaiting.set(id, answer);
        this.#wake();
      });
    const tools = specs.map(({ name, description = "", inputSchema }) => ({
      name,
      description,
      // The agent will hand this to `JSON.stringify`, which takes no `bigint`.
      inputSchema: structuredClone(withRoundedIntegers(inputSchema)) as JsonSchema,
      annotations: { ...this.#world.tools.find((tool) => tool.name === name)?.annotations },
      run: async (args: unknown) => (await call(name, args)).content,
    }));
    const run = async (signal: AbortSignal) => this.#agent.run({ prompt, system, tools, signal }, call);
    this.#ending = await withDeadline(systemClock, this.#timeoutMs, this.#stop.signal, (signal) =>
      untilAborted(run(signal), signal),
    ).then(
      (answer) => ({ answer }),
      (error: unknown) => ({ error }),
    );
    this.#wake();
  }

  /** The calls that the agent makes together, or none once it has ended. */
  async #nextCalls(): Promise<ToolCall[]> {
    if (!this.#ending && this.#queued.length === 0) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    await nextTick();
    return this.#queued.splice(0);
  }

  #describeFailure(): AgentFailure | undefined {
    const ending = this.#ending;
    if (!ending) return undefined;
    if ("answer" in ending) {
      if (typeof ending.answer === "string") return undefined;
      return { fault: "no answer", message: `The answer must be a string, and it was ${typeof ending.answer}.` };
    }
    const { error } = ending;
    if (error instanceof ModelrigError && error.code === BAD_AGENT) throw error;
    if (!isTimeout(error)) return { fault: "threw", message: error instanceof Error ? error.message : String(error) };
    return { fault: "timeout", message: `No answer in ${formatDuration(this.#timeoutMs)} (--agent-timeout).` };
  }
}
