import { type Command, Option } from "commander";
import type { AgentOptions } from "../../agent/agent-options.js";
import { createConversation } from "../../agent/conversation.js";
import { openProjectTools } from "../../agent/project-tools.js";
import { runAgent } from "../../agent/run-agent.js";
import type { TurnResult } from "../../agent/turn-result.js";
import { ModelrigError } from "../../base/errors.js";
import { readText } from "../../files/read-text.js";
import { buildGuards } from "../../guard/build-guards.js";
import { BUILTIN } from "../../guard/builtin-moderator.js";
import { createModels } from "../../models/create-models.js";
import { loadProject } from "../../project/load-project.js";
import { chat } from "../agent/chat.js";
import { conversationStore } from "../agent/conversation-store.js";
import { eventPoster } from "../agent/event-poster.js";
import { answerPrinter, formatTurn, showActivity, turnAsJson } from "../agent/format-turn.js";
import { collect, projectOption } from "../flag-values.js";
import { coloursFor, EXIT, print } from "../output.js";
import { readInputs } from "../scan/read-inputs.js";
import { onStopSignal } from "../stop-signal.js";

interface AgentFlags {
  task?: string;
  webhook?: string;
  agent?: string;
  model?: string;
  keepTool?: string[];
  resume?: string | true;
  stream?: boolean;
  format: "text" | "json";
  project?: string;
}

export function define(command: Command): void {
  command
    .option("--task <text>", "run this one task unattended, in place of a chat")
    .option("--webhook <file>", "the payload that started the task, screened like a tool's result (- for stdin)")
    .option("--agent <model>", "the agent's model, as provider/model (default: agent.model in rig.yaml)")
    .option("--model <model>", "the moderator: provider/model or builtin (default: rig.yaml's, or builtin)")
    .option("--keep-tool <name>", "offer this tool even if its description is flagged (repeatable)", collect)
    .option("--resume [id]", "go on with a stored conversation (default: the latest)")
    .option("--stream", "print the answer as it is written (default: in a terminal)")
    .option("--no-stream", "print the answer when the turn has ended")
    .addOption(new Option("--format <format>", "what to print for a turn").choices(["text", "json"]).default("text"))
    .addOption(projectOption())
    .action(agent);
}

async function agent(flags: AgentFlags): Promise<void> {
  const { task, resume, format } = flags;
  if (task?.trim() === "") throw new ModelrigError("agent/usage", "--task is empty. Say what the agent should do.");
  if (flags.webhook !== undefined && task === undefined) {
    throw new ModelrigError("agent/usage", "--webhook needs --task, which says what to do with the payload.");
  }
  if (flags.stream && format === "json") {
    throw new ModelrigError("agent/usage", "--stream needs --format text. A turn's JSON is printed when it has ended.");
  }
  const project = loadProject(flags.project);
  const { config } = project;
  const answer = (flags.stream ?? (format === "text" && process.stdout.isTTY)) ? answerPrinter(print) : undefined;
  const { log, onStep, note } = showActivity(answer?.endLine);
  const models = createModels({ providers: config.providers });
  const model = models(agentModelId(flags.agent ?? config.agent?.model));
  const guards = buildGuards({ ...config, moderator: flags.model ?? config.moderator, models, log, keepIn: project });
  const webhook = flags.webhook === undefined ? undefined : await readWebhook(flags.webhook);
  const store = conversationStore(project.stateDir);
  let conversation = resume ? store.resume(resume === true ? undefined : resume) : createConversation();
  store.prepare();

  const { signal: stop } = onStopSignal();
  const opening = openProjectTools(project, {
    guards,
    loadConversation: store.load,
    keptTools: flags.keepTool,
    log,
    signal: stop,
  });
  const { tools, close } = await opening.catch((error) => {
    throw stop.aborted ? new ModelrigError("interrupted", "Stopped before the servers had started.") : error;
  });
  const { id: agentId, system, max_steps: maxSteps } = config.agent ?? {};
  const setup = {
    model,
    guards,
    tools,
    // Their descriptions were screened when the servers were opened.
    keepTools: tools.map(({ name }) => name),
    agentId,
    system,
    limits: { maxSteps },
    onEvent: eventPoster(config),
    onStep,
    onText: answer?.onText,
    log,
  };
  const exitCodes = new Set<number>();

  async function takeTurn(turn: Pick<AgentOptions, "message" | "mode" | "webhook" | "caller" | "signal" | "approve">) {
    let result: TurnResult | undefined;
    try {
      result = await runAgent({ ...setup, ...turn, conversation });
    } finally {
      answer?.endLine();
      // A turn that threw may have run tools, and an answer must be shown even if the disk is full.
      try {
        store.save(conversation);
      } finally {
        if (result) show(result);
      }
    }
    exitCodes.add(exitCodeOf(result));
  }

  function show(result: TurnResult): void {
    const withEvidence = task === undefined || process.stdout.isTTY === true;
    const unshown = answer ? { ...result, text: "" } : result;
    print(format === "json" ? turnAsJson(result) : formatTurn(unshown, coloursFor("stdout"), { withEvidence }));
  }

  try {
    const { enabled, mode } = guards.about.tripwire;
    const screening = enabled
      ? `moderator ${guards.moderator}${mode === "detect" ? ", detecting only" : ""}`
      : "tripwire OFF";
    note(`Agent ${model.id}, ${screening}, ${tools.length} ${tools.length === 1 ? "tool" : "tools"}.`);
    if (task !== undefined) await takeTurn({ message: task, mode: "task", webhook, signal: stop });
    else {
      if (process.stdin.isTTY)
        note("Ctrl-C stops a turn. /new starts a new conversation. /exit or Ctrl-D ends the chat.");
      await chat({
        takeTurn: (message, signal, approve) =>
          takeTurn({ message, mode: "chat", caller: { id: "terminal" }, signal, approve }),
        startAgain() {
          conversation = createConversation();
          note("New conversation.");
        },
        stop,
      });
    }
    if (conversation.entries.length > 0) note(`To go on: modelrig agent --resume ${conversation.id}`);
  } finally {
    await close();
  }

  // A person at a terminal has seen each turn, so only a script needs the worst of them.
  if (task === undefined && process.stdin.isTTY) exitCodes.clear();
  const worst = [EXIT.failed, EXIT.inconclusive].find((code) => exitCodes.has(code)) ?? EXIT.passed;
  process.exitCode = stop.aborted ? EXIT.interrupted : worst;
}

function agentModelId(id: string | undefined): string {
  if (id !== undefined && id !== BUILTIN) return id;
  throw new ModelrigError(
    "agent/no-model",
    "Name the agent's model with --agent provider/model, or agent.model in rig.yaml. (--model names the moderator. " +
      "The builtin agent only follows a scenario: see `modelrig simulate`.)",
  );
}

async function readWebhook(file: string): Promise<AgentOptions["webhook"]> {
  if (file !== "-") return { payload: readText(file), source: file };
  const { value: input } = await readInputs(["-"]).next();
  return { payload: input.text, source: "stdin" };
}

function exitCodeOf({ outcome, stopReason }: TurnResult): number {
  if (outcome === "ok") return EXIT.passed;
  const guardStopped =
    outcome === "needs-attention" || stopReason === "moderation-blocked" || stopReason === "cooldown";
  return guardStopped ? EXIT.failed : EXIT.inconclusive;
}
