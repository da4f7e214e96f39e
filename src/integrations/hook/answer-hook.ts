import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { DAY_MS } from "../../base/clock.js";
import { ModelrigError } from "../../base/errors.js";
import { fieldsOf } from "../../base/json.js";
import { type Log, silentLog } from "../../base/log.js";
import { printable } from "../../base/text.js";
import { readText } from "../../files/read-text.js";
import { buildGuards, type Guards, type GuardsOptions } from "../../guard/build-guards.js";
import { PLACEHOLDERS, REFUSALS } from "../../session/placeholders.js";
import { Provenance } from "../../session/provenance.js";
import { GATE_QUESTION } from "../../session/question.js";
import { type ContextState, ToolSession } from "../../session/tool-session.js";
import { isReadOnly, isScanned, type ToolTraits } from "../../session/tool-traits.js";
import { describeTool, listEffects } from "./coding-tools.js";
import { isInside } from "./effects.js";
import { type CheckStatus, type Entry, HookState, type Remembered } from "./hook-state.js";
import { readResponse, replaceResponse } from "./tool-responses.js";

export const HOOK_EVENTS = ["UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"] as const;

export interface HookSetup {
  /** Called only when needed, and inside the handling of errors. */
  loadConfig(): GuardsOptions | Promise<GuardsOptions>;
  stateDir: string;
  /** The client's project folder, if it names one. */
  projectDir?: string;
  log: Log;
}

type Input = Record<string, unknown>;

interface Call {
  /** The client's id for it. */
  id?: string;
  tool: ToolTraits;
  args: unknown;
  cwd: string;
  state: HookState;
  remembered: Remembered;
  config: GuardsOptions;
}

/** These files are written to address an agent, so they are judged only by the patterns for a person's message. */
const INSTRUCTION_FILES = /^(?:(?:AGENTS|CLAUDE|GEMINI|SKILL|copilot-instructions)(?:\.local)?\.md|\.cursorrules)$/i;

/** What to print for one event of Claude Code's hook protocol. It never says "allow", which would skip the client's own prompt. */
export async function answerHook(given: unknown, setup: HookSetup): Promise<object> {
  const input = fieldsOf(given);
  const { hook_event_name: event, session_id: sessionId, tool_name: name, tool_input: args } = input;
  const isToolEvent = event === "PreToolUse" || event === "PostToolUse" || event === "PostToolUseFailure";
  if (typeof event !== "string" || typeof sessionId !== "string" || (isToolEvent && typeof name !== "string")) {
    throw new ModelrigError(
      "hook/bad-input",
      "This is not a hook's input. `modelrig hook --print-settings` shows how to set one up.",
    );
  }
  if (!isToolEvent && event !== "UserPromptSubmit") return {};
  const cwd = typeof input.cwd === "string" ? input.cwd : process.cwd();

  const tool = describeTool(String(name));
  try {
    const state = new HookState(setup.stateDir, sessionId, () => describeProject(setup.projectDir ?? cwd));
    if (!isToolEvent) return notePrompt(input, state);
    const id = typeof input.tool_use_id === "string" ? input.tool_use_id : undefined;
    if (event !== "PreToolUse" && id !== undefined) state.add({ kind: "ran", callId: id });
    // From here until the verdict, writes in other processes wait.
    if (event !== "PreToolUse") state.add({ kind: "checking", pid: process.pid, at: Date.now() });
    const remembered = await state.read(event === "PreToolUse" && !isReadOnly(tool));
    const call = { id, tool, args, cwd, state, remembered, config: await setup.loadConfig() };
    return await (event === "PreToolUse" ? admitCall(call, setup) : screenResult(call, input, setup));
  } catch (error) {
    // The client lets a call through when its hook fails. Only our own errors are known not to quote screened text.
    const problem =
      `modelrig could not run its check. ${error instanceof ModelrigError ? printable(error.message) : ""}`.trim();
    setup.log({
      level: "alert",
      code: "agent-hook-failed",
      cause: error instanceof ModelrigError ? error.code : "internal",
    });
    const onlyReads = name !== "WebFetch" && isReadOnly(tool);
    return event === "PreToolUse" && !onlyReads ? decide("deny", problem) : { systemMessage: problem };
  }
}

/** The project's place and its remotes are the operator's, as they stood before the agent could change them. */
function describeProject(root: string): Entry[] {
  const gitConfig = join(root, ".git", "config");
  const remotes = existsSync(gitConfig) ? (readText(gitConfig).match(/(?<=url = )\S+/g) ?? []) : [];
  const addresses = remotes.map((url) =>
    url.replace(/^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)[:/]/, "https://$1/").replace(/\.git$/, ""),
  );
  return [
    { kind: "start", root },
    { kind: "heard", heard: { from: "operator", text: [root, ...addresses].join("\n") } },
  ];
}

function notePrompt({ prompt, source = "user" }: Input, state: HookState): object {
  const text = String(prompt ?? "");
  // The other sources are messages from machines, or prompts that the model scheduled for itself.
  if (source !== "user" && source !== "sdk")
    state.add({ kind: "heard", heard: { from: "untrusted", label: "a scheduled or relayed prompt", text } });
  else state.add({ kind: "prompt" }, { kind: "heard", heard: { from: "person", text } });
  return {};
}

function decide(permissionDecision: "ask" | "deny", permissionDecisionReason: string): object {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}

/** The reason for `ask` goes to the person, and that for `deny` to the model. */
async function admitCall(call: Call, { log }: HookSetup): Promise<object> {
  const { id, tool, args, state, remembered, config } = call;
  const guards = buildGuards({ ...config, log });
  // A screenshot must not end the day's work, so the person is asked at a gate that it closed.
  const isUnscreened = remembered.context === "unscreened";
  const session = openSession(call, guards, log, isUnscreened ? "clean" : remembered.context);
  const admission = await session.admit({ tool, args });
  if (admission.decision === "refuse") return decide("deny", REFUSALS[admission.refusal]);
  const questions = admission.decision === "ask" ? [admission.question.text] : [];
  if (isUnscreened && guards.about.tripwire.enabled && !isReadOnly(tool)) {
    questions.push(GATE_QUESTION);
    if (id !== undefined) state.add({ kind: "asked", callId: id });
  }
  return questions.length > 0 ? decide("ask", `modelrig: ${questions.join("\n")}`) : {};
}

function openSession(
  { cwd, remembered: { root, provenance } }: Call,
  guards: Guards,
  log: Log,
  context?: ContextState,
) {
  return new ToolSession(guards, {
    tripStops: "writes",
    provenance,
    context,
    log,
    listEffects: ({ name }, args) => listEffects(name, args, { root: root || cwd, cwd, provenance }),
  });
}

async function screenResult(call: Call, input: Input, { log }: HookSetup): Promise<object> {
  const { tool, args, state, config } = call;
  // The process ends with its answer, so no verdict can be left to come late.
  const guards = buildGuards({ ...config, tripwire: { ...config.tripwire, wait_ms: DAY_MS }, log });
  const approved = noteApproval(call, guards);
  const provenance = new Provenance();
  const finish = (status: CheckStatus) => {
    const heard = provenance.toJSON().heard.map((each): Entry => ({ kind: "heard", heard: each }));
    state.add(...approved, ...heard, { kind: "checked", pid: process.pid, status });
    return {};
  };
  if (!isScanned(tool)) return finish("clean");

  const reading = readsInstructions(call) ? asInstructions(guards, config, log) : guards;
  const session = new ToolSession(reading, { tripStops: "writes", provenance, log });
  const hasFailed = input.hook_event_name === "PostToolUseFailure";
  const readable = hasFailed ? input.error : readResponse(tool.name, input.tool_response);
  const { status, content } = await session.screen(tool, readable, args);
  const isWithheld = status === "withheld";
  if (!isWithheld && content === readable) return finish(status === "unscreened" ? status : "clean");

  // The result was flagged, or cut for its size. The client cannot replace a failed tool's text.
  const notice = isWithheld && !isReadOnly(tool) ? PLACEHOLDERS.ranButWithheld : String(content);
  const updatedToolOutput = hasFailed ? undefined : replaceResponse(tool.name, args, input.tool_response, notice);
  const wasRead = updatedToolOutput === undefined;
  if (isWithheld) finish(wasRead ? "flagged" : "withheld");
  else finish(wasRead || status === "unscreened" ? "unscreened" : "clean");
  const replacement = wasRead ? {} : { hookSpecificOutput: { hookEventName: "PostToolUse", updatedToolOutput } };
  const [trip] = session.trips;
  if (!trip) return replacement;
  const next = wasRead
    ? "The model has read it, so tools that change things are refused in this conversation. Start a new one."
    : "It was withheld. Have that source checked, or go on without it.";
  const stopReason = printable(
    `modelrig: the result of ${trip.tool}${trip.source ? ` (${trip.source})` : ""} was flagged as a possible prompt injection. ${next}`,
  );
  return { continue: false, stopReason, ...replacement };
}

/** The client never says what the person answered, but a held call that has run was approved. */
function noteApproval(call: Call, guards: Guards): Entry[] {
  const { provenance } = call.remembered;
  const { actions } = openSession(call, guards, silentLog);
  const before = new Set(provenance.approved);
  const question = actions.judge(call.tool, call.args);
  if (typeof question === "object") actions.answer(question, "approved");
  return [...provenance.approved]
    .filter((digest) => !before.has(digest))
    .map((digest) => ({ kind: "approved", call: digest }));
}

function readsInstructions({ tool, args, cwd, remembered: { root } }: Call): boolean {
  const { file_path: read, command } = fieldsOf(args);
  const printed = tool.name === "Bash" ? /^cat ([\w./-]{1,200})$/.exec(String(command))?.[1] : undefined;
  const path = tool.name === "Read" ? read : printed;
  if (typeof path !== "string" || !INSTRUCTION_FILES.test(basename(path))) return false;
  return isInside(resolve(cwd, path), root) && !/node_modules|vendor|site-packages/.test(path);
}

function asInstructions(guards: Guards, config: GuardsOptions, log: Log): Guards {
  const embedded = buildGuards({
    moderator: "detector:patterns@v1",
    moderation: { except: config.tripwire?.except },
    log,
  });
  return {
    ...guards,
    checkToolResult: (text, options) =>
      typeof text === "string" ? embedded.checkMessage(text) : guards.checkToolResult(text, options),
  };
}
