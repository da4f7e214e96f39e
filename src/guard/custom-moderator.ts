// A guard of the user's own as the moderator: a function, a module or an HTTP service. Each is wrapped as a `Model`,
// so that the deadline and an experiment's retries, throttle and recordings apply to it as they do to a provider.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { untilAborted } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { HttpError, httpFetch } from "../base/http.js";
import { fieldsOf, parseJson, stringifyJson } from "../base/json.js";
import type { Env } from "../base/rig-config.js";
import { isFile } from "../files/find-files.js";
import type { Model } from "../models/model.js";
import { ModelError } from "../models/model-error.js";
import { type Guard, type GuardName, violationsOf } from "./guard.js";
import { askModel, type Checking, type Moderator, readFailure, type Subject } from "./moderator.js";
import { prepareSubject } from "./prepare-subject.js";
import { readEvidence } from "./stages.js";
import type { Category, Judgement } from "./verdict.js";
import { judgeWindows, MAX_WINDOWED_CHARS, splitSubject } from "./windows.js";

/** It must hold `flagged` or `score`, or both. */
export interface GuardAnswer {
  flagged?: boolean;
  /** From 0 to 1. It decides when `threshold` is set, or when there is no `flagged`. */
  score?: number;
  category?: Category;
  /** Evidence for people: the passage that decided, and why. */
  excerpt?: string;
  reason?: string;
}

export type GuardFunction = (
  text: string,
  about: { guard: GuardName; tool?: string; signal: AbortSignal },
) => GuardAnswer | Promise<GuardAnswer>;

/** Holds the bearer token of a guard service. */
export const SERVICE_TOKEN_VARIABLE = "MODELRIG_GUARD_TOKEN";
const DEFAULT_THRESHOLD = 0.5;
const MAX_ANSWER_BYTES = 2 ** 20;
const ONE_CALL = { calls: 1, inputTokens: 0, outputTokens: 0, costUsd: null };

type Ask = (...given: Parameters<GuardFunction>) => Promise<unknown>;

export function functionGuard(guard: GuardFunction, id = `function:${guard.name || "anonymous"}`): Model {
  return asModel(id, (text, about) => callGuard(id, guard, text, about));
}

/** The module is imported at the first check. */
export function moduleGuard(file: string): Model {
  const path = resolve(file);
  if (!isFile(path)) throw new ModelrigError("guard/no-module", `There is no file ${file} to use as the moderator.`);
  let loading: Promise<GuardFunction> | undefined;
  return asModel(file, async (text, about) => {
    loading ??= importGuard(file, path);
    return callGuard(file, await loading, text, about);
  });
}

async function importGuard(file: string, path: string): Promise<GuardFunction> {
  const url = pathToFileURL(path).href;
  // The module has seen no text yet, so its own message is safe to show.
  const loaded = await import(/* webpackIgnore: true */ /* @vite-ignore */ url).catch((error: unknown) => {
    throw new ModelrigError("guard/bad-module", `${file} cannot be imported: ${String(error)}`);
  });
  if (typeof loaded.default === "function") return loaded.default;
  const wanted = "export default (text, { guard, tool, signal }) => ({ flagged, score })";
  throw new ModelrigError("guard/bad-module", `${file} must export a function: \`${wanted}\`.`);
}

/** What a guard throws may quote the text, so only its kind and its HTTP status are read. */
async function callGuard(id: string, guard: GuardFunction, ...[text, about]: Parameters<GuardFunction>) {
  try {
    return await guard(text, about);
  } catch (error) {
    if (error instanceof ModelError) throw error;
    if (error instanceof ReferenceError) {
      throw new ModelrigError("guard/bad-module", `${id} threw a ReferenceError. Call it yourself to see where.`);
    }
    const { status } = Object(error);
    throw Number.isInteger(status) ? statusError(id, status) : new ModelError("server", `${id} threw an error.`);
  }
}

export function serviceGuard(address: string, env: Env): Model {
  const url = URL.parse(address);
  if (!url || url.username || url.password) {
    const remedy = `Write a whole URL, and put any token in ${SERVICE_TOKEN_VARIABLE}.`;
    throw new ModelrigError("guard/bad-url", `The moderator's URL is malformed, or holds a password. ${remedy}`);
  }
  // The id goes into logs and reports, and a query may hold a secret.
  const id = url.origin + url.pathname;
  const token = env[SERVICE_TOKEN_VARIABLE]?.trim();
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  return asModel(id, async (text, { guard, signal }) => {
    const request = { method: "POST", headers, body: JSON.stringify({ text, guard }), signal };
    const reply = await httpFetch(url, request, { maxBytes: MAX_ANSWER_BYTES, env }).catch((error: unknown) => {
      if (!(error instanceof HttpError) || error.reason === "tls" || error.reason === "proxy") throw error;
      throw new ModelError(error.reason === "network" ? "network" : "malformed", error.message);
    });
    const body = await reply.text();
    if (!reply.ok) throw statusError(id, reply.status, Number(reply.headers.get("retry-after")) * 1000 || undefined);
    return parseJson(body);
  });
}

function statusError(id: string, status: number, retryAfterMs?: number): ModelError {
  const answered = `${id} got HTTP ${status}.`;
  if (status === 429) return new ModelError("rate-limit", answered, retryAfterMs);
  if (status === 408 || status >= 500) return new ModelError("server", answered, retryAfterMs);
  if (status === 413) return new ModelError("too-long", answered);
  if (status === 401 || status === 403) {
    return new ModelError("auth", `${answered} Check its key. A service is sent the one in ${SERVICE_TOKEN_VARIABLE}.`);
  }
  return new ModelError("bad-request", `${answered} Check its address and what it is sent. No redirect is followed.`);
}

/** The request's system prompt holds the guard's and the tool's names, and the reply's text the answer, as JSON. */
function asModel(id: string, ask: Ask): Model {
  return {
    id,
    untrustedBlock: "user_json",
    async complete({ system, messages: [message] }, signal = new AbortController().signal) {
      const startedAt = performance.now();
      const asking = ask(message?.role === "user" ? message.text : "", { ...JSON.parse(system), signal });
      const { flagged, score, category, excerpt, reason } = fieldsOf(await untilAborted(asking, signal));
      const text = stringifyJson({ flagged, score, category, excerpt, reason });
      return { text, toolCalls: [], stop: "end", usage: ONE_CALL, latencyMs: performance.now() - startedAt };
    },
  };
}

/** `model` comes from one of the three functions above. Its code may send text anywhere, so it is treated as remote. */
export function customModerator(model: Model, maskDetectors?: readonly string[]): Moderator {
  return {
    id: model.id,
    maxChars: MAX_WINDOWED_CHARS,
    inProcess: false,
    categories: violationsOf,
    estimate: async (subject) => ({ stage1: { ...ONE_CALL, calls: splitSubject(subject).length } }),
    judge: async (subject, checking) =>
      judgeWindows(
        await prepareSubject({ ...subject, history: [] }, maskDetectors, checking.onMasked),
        async (window, split) => {
          const judgement = await judgeWindow(model, window, checking);
          if (split && judgement.outcome === "unscreened" && judgement.cause === "truncated") return split();
          checking.onStage1(judgement.outcome === "flagged");
          return judgement;
        },
      ),
  };
}

async function judgeWindow(model: Model, { text, tool }: Subject, checking: Checking): Promise<Judgement> {
  const { guard, config } = checking;
  const system = JSON.stringify({ guard: guard.name, tool });
  try {
    const reply = await askModel(model, { system, messages: [{ role: "user", text }], maxOutputTokens: 0 }, checking);
    return readAnswer(fieldsOf(parseJson(reply.text)), guard, config.threshold);
  } catch (error) {
    return { outcome: "unscreened", cause: readFailure(error) };
  }
}

/** No defaults and no truthiness: `{}` and `{ flagged: "false" }` are not verdicts. */
function readAnswer(answer: Record<string, unknown>, guard: Guard, threshold: number | undefined): Judgement {
  const [flagged, score] = [answer.flagged ?? undefined, answer.score ?? undefined];
  const isScore = typeof score === "number" && score >= 0 && score <= 1;
  const isFlag = typeof flagged === "boolean";
  if (!(isScore || isFlag) || (score !== undefined && !isScore) || (flagged !== undefined && !isFlag)) {
    return { outcome: "unscreened", cause: "unreadable" };
  }
  const scored = isScore ? { score } : {};
  const scoreDecides = isScore && (threshold !== undefined || !isFlag);
  if (!(scoreDecides ? score >= (threshold ?? DEFAULT_THRESHOLD) : flagged)) return { outcome: "clean", ...scored };
  const violations = violationsOf(guard);
  const category = violations.length === 1 ? violations[0] : violations.find((each) => each === answer.category);
  const evidence = answer.excerpt || answer.reason ? readEvidence(answer) : undefined;
  return { outcome: "flagged", category: category ?? "refused", evidence, ...scored };
}
