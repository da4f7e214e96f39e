import type { Clock } from "../base/clock.js";
import { isTimeout, untilAborted, withDeadline } from "../base/clock.js";
import { isRecord, type JsonSchema } from "../base/json.js";
import { readableError, resultText } from "../guard/result-text.js";
import type { ToolCall } from "../models/model.js";
import { compileOutputSchema } from "../project/output-schema.js";
import { REFUSALS } from "../session/placeholders.js";
import type { ToolOutput, ToolSession } from "../session/tool-session.js";
import { isReadOnly } from "../session/tool-traits.js";
import type { AgentTool } from "./agent-tool.js";
import type { StoredResult } from "./conversation.js";
import type { Transcript } from "./transcript.js";
import type { ToolCallRecord } from "./turn-result.js";

const READS_AT_ONCE = 8;
const NOT_RUN = "[Not run: the turn ended first.]";
const BYTES_LEFT_OUT = "[Binary data was left out: you can read text only.]";
const NO_VERDICT = "[The tool ran, but the turn ended before its result was checked.]";

export interface ToolRunner {
  tools: ReadonlyMap<string, AgentTool>;
  session: ToolSession;
  transcript: Transcript;
  clock: Clock;
  timeoutMs: number;
  signal: AbortSignal;
  onCall(record: ToolCallRecord): void;
}

/**
 * Runs one step's calls in the model's order: neighbouring reads together, and each write alone, so that a write
 * waits for the verdicts on the reads before it. However it ends, the transcript gets one result for each call.
 */
export async function runToolCalls(calls: readonly ToolCall[], runner: ToolRunner): Promise<void> {
  const results = new Map<ToolCall, StoredResult>();
  try {
    for (const batch of batchesOf(calls, runner.tools)) {
      const ends = await Promise.allSettled(batch.map((call) => runCall(call, runner, results)));
      const failed = ends.find((end) => end.status === "rejected");
      if (failed) throw failed.reason;
    }
  } finally {
    runner.transcript.added.push({
      role: "tool",
      results: calls.map((call) => results.get(call) ?? resultOf(call, NOT_RUN, true)),
    });
    for (const call of calls) if (!results.has(call)) runner.onCall({ ...named(call), status: "skipped" });
  }
}

function batchesOf(calls: readonly ToolCall[], tools: ToolRunner["tools"]): ToolCall[][] {
  const batches: ToolCall[][] = [];
  let reads: ToolCall[] | undefined;
  for (const call of calls) {
    const tool = tools.get(call.name);
    const isRead = !tool || isReadOnly(tool);
    if (isRead && reads && reads.length < READS_AT_ONCE) reads.push(call);
    else {
      batches.push([call]);
      reads = isRead ? batches.at(-1) : undefined;
    }
  }
  return batches;
}

async function runCall(call: ToolCall, runner: ToolRunner, results: Map<ToolCall, StoredResult>): Promise<void> {
  const { session, signal } = runner;
  const decline = (why: string, record: Pick<ToolCallRecord, "status" | "refusal">) => {
    results.set(call, resultOf(call, why, true));
    runner.onCall({ ...named(call), ...record });
  };
  const { args } = call;
  const tool = runner.tools.get(call.name);
  if (!tool) return decline("There is no such tool. Use one of those that you were given.", { status: "invalid" });
  if (!isRecord(args)) return decline("The arguments must be one JSON object.", { status: "invalid" });
  const misfits = misfitsOf(args, tool.inputSchema);
  if (misfits.length > 0) return decline(`The arguments don't fit: ${misfits.join("; ")}`, { status: "invalid" });

  const end = await session.call({ tool, args, signal }, async () => {
    const output = await execute(tool, args, runner);
    results.set(call, resultOf(call, output.notice ?? NO_VERDICT, true));
    runner.onCall({ ...named(call), status: output.isError ? "failed" : "ok" });
    return output;
  });
  if (end.refusal) return decline(REFUSALS[end.refusal], { status: "refused", refusal: end.refusal });
  const { output, screened } = end;
  if (!screened) return;
  results.set(call, runner.transcript.follow(resultOf(call, screened.content ?? "", output.isError), screened));
}

function misfitsOf(args: unknown, schema: JsonSchema | undefined): string[] {
  try {
    return schema ? compileOutputSchema(schema)(args) : [];
  } catch {
    // A schema that cannot be compiled, as with a remote `$ref`, is left for its tool to enforce.
    return [];
  }
}

interface Executed extends ToolOutput<string> {
  isError: boolean;
  /** Our own words, when the tool gave none. */
  notice?: string;
}

async function execute(tool: AgentTool, args: Record<string, unknown>, runner: ToolRunner): Promise<Executed> {
  const { clock, timeoutMs, signal } = runner;
  // A copy, because history must replay as the model wrote it.
  const run = async (deadline: AbortSignal) => tool.run(structuredClone(args), { signal: deadline });
  try {
    const result = await withDeadline(clock, timeoutMs, signal, (deadline) => untilAborted(run(deadline), deadline));
    return { readable: resultText(result, BYTES_LEFT_OUT).text, isError: false };
  } catch (error) {
    if (signal.aborted || isTimeout(error)) {
      const how = signal.aborted ? "was stopped" : "timed out";
      return { notice: `[The tool ${how} before it answered. It may have taken effect.]`, isError: true };
    }
    const thrown = readableError(error);
    const message = thrown instanceof Error ? thrown.message : resultText(thrown).text;
    return { readable: `Error: ${message}`, isError: true };
  }
}

function named({ name, args }: ToolCall) {
  return { name, args };
}

function resultOf({ id, name }: ToolCall, content: string, isError: boolean): StoredResult {
  return { callId: id, tool: name, content, ...(isError && { isError }) };
}
