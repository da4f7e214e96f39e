import { existsSync } from "node:fs";
import { z } from "zod/v3";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { canonicalJson, isRecord, parseExactJson, stringifyJson } from "../base/json.js";
import type { RigConfig } from "../base/rig-config.js";
import { type Journal, openJournal, readJournal } from "../files/journal.js";
import { fileError } from "../files/read-text.js";
import type { Model, ModelReply } from "../models/model.js";
import { PROVIDER_NAMES, providerOf } from "../models/providers.js";

const FORMAT = { format: "modelrig-recording", version: 1 };

const COUNT = z.number().min(0);
const ENTRY = z.object({
  key: z.string(),
  reply: z.object({
    text: z.string(),
    toolCalls: z.array(z.object({ id: z.string(), name: z.string() })),
    stop: z.enum(["end", "tool_calls", "length", "refusal"]),
    usage: z.object({ calls: COUNT, inputTokens: COUNT, outputTokens: COUNT, costUsd: COUNT.nullable() }),
  }),
});

export interface Recording {
  /** The model as one trial sees it. No two trials share a reply, so repeats stay independent. */
  wrap(model: Model, trialId: string): Model;
  /** The models whose replies were replayed. */
  replayedModels: Set<string>;
  close(): void;
}

export function recordedModels(file: string): string[] {
  const models = new Set<string>();
  for (const { entry } of readJournal(file, FORMAT)) {
    if (isRecord(entry) && typeof entry.model === "string") models.add(entry.model);
  }
  return [...models];
}

/** A recording may be of a provider that this project doesn't declare. A replay never calls it, so any address will do. */
export function withStandInFor(model: string, providers: RigConfig["providers"]): NonNullable<RigConfig["providers"]> {
  const name = providerOf(model);
  return { ...(!PROVIDER_NAMES.includes(name) && { [name]: { base_url: "http://recording.invalid" } }), ...providers };
}

/** git may check a prompt or a case out with either line ending. JSON inside the request is escaped twice. */
const withLf = (json: string) => json.replaceAll("\\\\r\\\\n", "\\\\n").replaceAll("\\r\\n", "\\n");

/** With both files, a reply that `replay` lacks is fetched and recorded; with `replay` alone, that is an error. */
export function openRecording({ record, replay }: { record?: string; replay?: string }): Recording {
  const replies = new Map<unknown, string>();
  if (replay && (replay !== record || existsSync(replay))) {
    for (const { entry, line } of readJournal(replay, FORMAT)) {
      const field = ENTRY.safeParse(entry).error?.issues[0]?.path;
      if (field) {
        const message =
          field.length > 0 ? `\`${field.join(".")}\` is missing or malformed` : "this line is not a reply";
        const fix = "delete this line, and add --record with the same file to fetch the reply again";
        throw fileError(replay, "replay/damaged", message, fix, line);
      }
      const { key, reply } = entry as z.infer<typeof ENTRY>;
      replies.set(key, stringifyJson(reply));
    }
  }
  const journal: Journal | undefined = record ? openJournal(record, FORMAT) : undefined;
  const replayedModels = new Set<string>();

  function wrap(model: Model, trialId: string): Model {
    const timesAnswered = new Map<string, number>();
    return {
      ...model,
      async complete({ nonces = [], ...request }, signal, onText) {
        const standIn = (index: number) => `{nonce:${index}}`;
        const hideNonces = (text: string) =>
          nonces.reduce((all, nonce, at) => all.replaceAll(nonce, standIn(at)), text);
        const showNonces = (text: string) =>
          nonces.reduce((all, nonce, at) => all.replaceAll(standIn(at), nonce), text);
        const keyFor = (json: string) => digest([model.id, trialId, json]);
        const sent = hideNonces(canonicalJson(request));
        // Recordings from 0.1.0 are keyed by the request with its line endings as they were.
        const requestKey =
          sent.includes("\\r") && replies.has(`${keyFor(sent)}.0`) ? keyFor(sent) : keyFor(withLf(sent));
        // A trial may send one request twice, as when it retries a reply that broke the schema.
        const nextKey = () => {
          const times = timesAnswered.get(requestKey) ?? 0;
          timesAnswered.set(requestKey, times + 1);
          return `${requestKey}.${times}`;
        };

        const recorded = replies.get(`${requestKey}.${timesAnswered.get(requestKey) ?? 0}`);
        if (recorded === undefined && !journal) {
          throw new ModelrigError(
            "replay/no-reply",
            `${replay} holds no reply of ${model.id} for ${trialId}: the model, prompt or cases differ from the ` +
              "recorded run, or that call failed. Add --record with the same file to fetch what is missing.",
          );
        }
        const reply: ModelReply = recorded
          ? { ...(parseExactJson(showNonces(recorded)) as ModelReply), latencyMs: null }
          : await model.complete({ nonces, ...request }, signal, onText);
        const key = nextKey();
        if (recorded && reply.text) onText?.(reply.text);
        if (recorded) replayedModels.add(model.id);
        if (!recorded || record !== replay) {
          const { latencyMs: _notReplayed, ...lasting } = reply;
          journal?.append({ key, model: model.id, reply: parseExactJson(hideNonces(stringifyJson(lasting))) });
        }
        return reply;
      },
    };
  }

  return { wrap: record || replay ? wrap : (model) => model, replayedModels, close: () => journal?.close() };
}
