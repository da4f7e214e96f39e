import { isUtf8 } from "node:buffer";
import { type Context, Hono } from "hono";
import { ModelrigError } from "../base/errors.js";
import { fromPlainJson, isRecord, parseExactJson, stringifyJson } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import { threadPool } from "../base/threads.js";
import { decodeText } from "../files/read-text.js";
import type { GuardName } from "../guard/guard.js";
import { probeGuards } from "../guard/probe.js";
import { finalVerdict, type Verdict } from "../guard/verdict.js";
import { isEarlierMessage } from "../models/model.js";
import type { RunInput } from "../run/run-input.js";
import { policyHash } from "../screen/screening.js";
import { noRuns, sinceDays } from "../store/screen-stats.js";
import { type CallToCheck, checkCall } from "./check-call.js";
import type { Gateway } from "./gateway.js";
import { HttpError } from "./http-error.js";

const TOOL_NAME = /^[\w./:-]{1,128}$/;

/** A larger result or conversation is read in a thread, so that other requests are not kept waiting. */
const LARGE_BODY_BYTES = 200_000;
const checkCallInThread = threadPool<CallToCheck, Awaited<ReturnType<typeof checkCall>>>(
  "dist/serve/check-call.worker.js",
  1,
  30_000,
);

const readResultInThread = threadPool<Uint8Array, Record<string, unknown> | undefined>(
  "dist/serve/read-result.worker.js",
  1,
  30_000,
);

const badRequest = (message: string) => new HttpError(400, "bad-request", message);

export function api({ routes, rig, guards, config, store, log }: Gateway): Hono {
  const names = new Set(routes.map(({ name }) => name));
  const routeIn = (context: Context) => {
    const name = context.req.param("route") ?? "";
    if (names.has(name)) return name;
    throw new HttpError(404, "unknown-route", "No such route is served. GET /v1/routes lists them.");
  };

  /** A caller in another process cannot be told of a late verdict, so the answer waits for it. */
  async function reply(guard: GuardName, check: Promise<Verdict>, tool = "") {
    const { timing: _timing, unscannedParts, ...verdict } = await finalVerdict(check);
    const outcome = verdict.outcome === "unscreened" ? `unscreened (${verdict.cause})` : verdict.outcome;
    store.countCheck({ guard, outcome, tool });
    return { ...verdict, unscanned_parts: unscannedParts };
  }

  return new Hono()
    .get("/routes", (context) =>
      context.json({
        routes: routes.map((route) => ({
          route: route.name,
          version: route.version,
          variables: route.prompt.variables.map(({ name }) => name),
          screen: route.screen.mode,
          mask: route.mask.mode,
          policy_hash: policyHash(route),
        })),
      }),
    )
    .post("/routes/:route/run", async (context) => {
      const route = routeIn(context);
      const body = await readBody(context, ["input", "search", "tool_results", "proxy_user", "known", "run_id"]);
      const { input, search, tool_results: toolResults, proxy_user: proxyUser, known, run_id: runId } = body;
      // The route call checks the shape of each part itself.
      const given = { input, search, toolResults, proxyUser, known, runId } as RunInput;
      const result = await rig.run(route, { ...given, signal: context.req.raw.signal });
      return context.body(stringifyJson(result), 200, { "content-type": "application/json" });
    })
    .get("/routes/:route/screen-stats", (context) => {
      const route = routeIn(context);
      const days = context.req.query("days");
      if (days !== undefined && !/^[1-9]\d{0,4}$/.test(days))
        throw badRequest("`days` must be a whole number above 0.");
      const since = sinceDays(days === undefined ? undefined : Number(days));
      return context.json(store.screenStats({ route, since })[0] ?? noRuns(route));
    })
    .post("/probe", async (context) => context.json(await probeGuards(config, context.req.raw.signal)))
    .post("/check/tool-result", async (context) => {
      const bytes = new Uint8Array(await context.req.arrayBuffer());
      // Whatever the thread fails on is read again here, where its failure gets the usual answer.
      const read = bytes.length > LARGE_BODY_BYTES ? await readResultInThread(bytes).catch(() => undefined) : undefined;
      const { result, tool } = read ?? (await readBody(context, ["result", "tool"]));
      if (result === undefined) throw badRequest("`result` is missing. Send what your model would read.");
      if (tool !== undefined) checkToolName(tool);
      return context.json(
        await reply("tripwire", guards.checkToolResult(result, { tool, signal: context.req.raw.signal }), tool),
      );
    })
    .post("/check/tool-call", async (context) => {
      const {
        tool,
        args = {},
        messages,
        system,
        tools,
      } = await readBody(context, ["tool", "args", "messages", "system", "tools"]);
      checkToolName(tool);
      if (!Array.isArray(messages)) throw badRequest("`messages` must be the conversation so far, as a list.");
      const call = { actions: guards.actions, tool, args: fromPlainJson(args), messages, system, tools };
      const isLarge = (await context.req.arrayBuffer()).byteLength > LARGE_BODY_BYTES;
      const { answer, logs } = await (isLarge
        ? checkCallInThread(call, context.req.raw.signal)
        : checkCall(call)
      ).catch((error) => {
        throw error instanceof ModelrigError && error.code === "bad-request" ? badRequest(error.message) : error;
      });
      for (const entry of logs) log(entry);
      const [{ reason } = { reason: undefined }] = answer.reasons;
      const fate = { allow: "would be held", ask: "held", refuse: "denied" }[answer.decision];
      store.countCheck({ guard: "action guard", outcome: reason ? `${fate} (${reason})` : "allowed", tool });
      return context.json(answer);
    })
    .post("/check/message", async (context) => {
      const { text, history = [] } = await readBody(context, ["text", "history"]);
      if (typeof text !== "string") throw badRequest("`text` must be the message, as a string.");
      if (!Array.isArray(history) || !history.every(isEarlierMessage)) {
        throw badRequest("`history` must be a list of {role: user or assistant, text}.");
      }
      return context.json(
        await reply("moderation", guards.checkMessage(text, { history, signal: context.req.raw.signal })),
      );
    });
}

function checkToolName(tool: unknown): asserts tool is string {
  if (typeof tool === "string" && TOOL_NAME.test(tool)) return;
  throw badRequest("`tool` must be a tool's name: 1 to 128 letters, digits and `_./:-`.");
}

/** An unknown key is refused: text sent under a misspelt one would go unchecked. `null` is an absent option. */
async function readBody(context: Context, keys: readonly string[]): Promise<Record<string, unknown>> {
  const bytes = new Uint8Array(await context.req.arrayBuffer());
  const body = isUtf8(bytes) ? parseExactJson(decodeText(bytes, "body")) : undefined;
  if (!isRecord(body)) throw badRequest("The body must be one JSON object, in UTF-8.");
  const unknown = Object.keys(body).find((key) => !keys.includes(key));
  if (unknown !== undefined) throw badRequest(`The body has an unknown key: ${didYouMean(unknown.slice(0, 64), keys)}`);
  // A tool may well return nothing.
  return Object.fromEntries(Object.entries(body).filter(([key, value]) => value !== null || key === "result"));
}
