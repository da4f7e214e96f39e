import { mapStrings, parseExactJson, stringifyJson } from "../base/json.js";
import type { ToolCall } from "../models/model.js";
import { type Route, storesContent } from "../project/route.js";
import type { Layout } from "../screen/assemble.js";
import { allowCitations, type Citation } from "../screen/citations.js";
import { Holds } from "../session/holds.js";
import type { Capture, Inference, RunMeta } from "../store/inference.js";
import { dispatch } from "./dispatch.js";
import { stringsIn } from "./read-answer.js";
import { noSearch, RouteCall, type RunDeps } from "./route-call.js";
import { Failure, RouteError } from "./route-error.js";
import type { RunInput } from "./run-input.js";
import { searchWithin } from "./search-provider.js";

export interface RunResult<Output = unknown> {
  /** A value that fits the route's schema, or text. `null` when the model answered with tool calls alone. */
  output: Output | null;
  /** Returned, never executed. */
  tool_calls: ToolCall[];
  citations: Citation[];
  meta: RunMeta;
}

/** The one route call. Rejects with a `RouteError` when the run fails; either way its row is stored first. */
export async function runRoute(route: Route, given: RunInput, deps: RunDeps): Promise<RunResult> {
  const call = new RouteCall(route, given, deps);
  if (route.grounding?.query && !given.search && !deps.search) throw noSearch(route, "set `search` in rig.yaml");

  // The loader already clears `capture` on these routes, but a route can be built in code.
  const keeps = deps.store && storesContent(route) && route.capture;
  const record = (outcome: Inference["outcome"], meta: RunMeta, answer?: Pick<Capture, "answer">) => {
    const inference = { at: Math.round(call.startedAt), run_id: given.runId ?? null, outcome, meta };
    deps.store?.record(
      { ...inference, route: route.name, route_version: route.version },
      keeps ? call.prepared && { ...call.prepared.capture, ...answer } : undefined,
    );
  };

  const result = await answer(call, deps).catch((thrown: unknown) => {
    const error = call.explain(thrown);
    if (error instanceof RouteError) record(error.kind, error.meta);
    else record("interrupted", call.meta());
    throw error;
  });
  record("ok", result.meta, keeps === "answers" ? await maskedAnswer(call, result) : undefined);
  return result;
}

/** An answer that cannot be masked is not kept. The caller still gets it. */
async function maskedAnswer({ screening }: RouteCall, { output, tool_calls }: RunResult) {
  const json = stringifyJson({ output, tool_calls: tool_calls.map(({ name, args }) => ({ name, args })) });
  const masked = await screening.maskForKeeping(json).catch(() => undefined);
  return masked === undefined ? undefined : { answer: parseExactJson(masked) ?? masked };
}

async function answer(call: RouteCall, { search, actions = {} }: RunDeps): Promise<RunResult> {
  const { route, clock, signal } = call;
  const { servers, prepared, build } = await call.open(async (query) =>
    search ? searchWithin(search, query, { policy: route.policy, clock, signal }) : [],
  );
  const { sources } = prepared;
  if (route.require.grounded && !sources?.length) {
    const message = `${route.name} requires \`grounded\`, and has no search result to show. No model was called.`;
    throw new Failure("invariant_violation", message, { code: "route/ungrounded" });
  }

  const { output, toolCalls } = await dispatch(servers, (server) => build(server).request, call);
  const { citations = [], dropped = 0 } = sources ? allowCitations(stringsIn(output), sources) : {};
  const parts = [...prepared.template(servers[0].capabilities), ...prepared.attached];
  const shown = withoutUntrustedImages(output, parts, new Holds(actions, { log: call.log }));
  return { output: shown, tool_calls: toolCalls, citations, meta: call.meta(dropped) };
}

/** Untrusted text can talk the model into an image whose address carries the caller's input to an outsider. */
function withoutUntrustedImages(output: unknown, parts: Layout, holds: Holds): unknown {
  for (const part of parts) {
    if (typeof part === "string") holds.provenance.add({ from: "operator", text: part });
    else holds.provenance.add({ from: part.tier === "untrusted" ? "untrusted" : "person", text: part.content });
  }
  // With no variable there is no person, and the template is all that was asked.
  holds.provenance.add({ from: "person", text: "" });
  return mapStrings(output, (text) => holds.defuseImages(text));
}
