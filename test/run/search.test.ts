import { inspect } from "node:util";
import { expect, test } from "vitest";
import { braveSearch } from "../../src/run/brave-search.js";
import { blocksOf, demoRoute, tryRoute } from "../support/route-project.js";
import { BRAVE_KEY, loopback, mockBrave } from "./loopback.js";

const HIT = { url: "https://example.org/q3", title: "Q&amp;A", description: "It&#x27;s up", extra_snippets: ["By 4%"] };
const grounding = { query: "{{topic}}", assembly: "spotlight" };
const keys = { system: "Report.", variables: ["topic"], grounding };
const noWaiting = { now: () => 0, after: (ms, callback) => void (ms < 60_000 && callback()) ?? (() => {}) };

async function searching(answer, { topic = "acme & co", key = BRAVE_KEY, route = {}, path = "", ...deps } = {}) {
  const brave = await mockBrave(answer);
  const search = braveSearch({ provider: "brave", base_url: brave.url + path }, { BRAVE_API_KEY: key });
  const ending = await tryRoute(demoRoute({ ...keys, ...route }), { input: { topic } }, "ok", { search, ...deps });
  return { ...ending, queries: brave.requests.map(({ url }) => url.searchParams.get("q")) };
}

test.each(["", "/res/v1/"])("Brave's results are decoded and spotlighted (base path %j)", async (path) => {
  const { requests, queries } = await searching([HIT], { path });
  expect(queries).toEqual(["acme & co"]);
  expect(blocksOf(requests[0])).toEqual([{ source: "search", url: HIT.url, title: "Q&A", content: "It's up\nBy 4%" }]);
});

test.each(["word ".repeat(200), "abcdefghijklm\n".repeat(40), "x".repeat(900), "😀".repeat(300)])(
  "a long query is cut to what Brave takes (%#)",
  async (topic) => {
    const { error, queries } = await searching([HIT], { topic });
    expect(error).toBeUndefined();
    expect(queries[0].length).toBeGreaterThan(200);
  },
);

test("no results is an answer, unless the route requires grounding", async () => {
  const nothing = { body: { type: "search", query: {} } };
  expect((await searching(nothing)).result.meta.grounding.sources).toBe(0);
  expect((await searching([HIT], { topic: " " })).queries).toEqual([]);
  const { error, requests } = await searching(nothing, { route: { require: ["grounded"] } });
  expect([error.kind, error.code, requests]).toEqual(["invariant_violation", "route/ungrounded", []]);
});

test("a rate limit is retried", async () => {
  const limited = { status: 429, body: { error: { code: "RATE_LIMITED" } } };
  const { result, queries } = await searching((_, index) => (index ? [HIT] : limited), { clock: noWaiting });
  expect([result.output, queries.length]).toEqual(["ok", 2]);
});

test.each([
  [[HIT], { key: "wrong" }, "misconfigured", "search/auth", 1],
  [[HIT], { key: "" }, "misconfigured", "search/auth", 0],
  [{ status: 429, body: { error: { code: "QUOTA_LIMITED" } } }, {}, "misconfigured", "search/quota", 1],
  [{ status: 503, body: "acme & co" }, { clock: noWaiting }, "search_unavailable", "search/server", 3],
  [{ body: "<html>acme & co" }, { clock: noWaiting }, "search_unavailable", "search/malformed", 3],
])("a failed search stops the run, and quotes nothing (%#)", async (answer, options, kind, code, calls) => {
  const { error, requests, queries } = await searching(answer, options);
  expect([error.kind, error.code, queries.length, requests]).toEqual([kind, code, calls, []]);
  expect(inspect(error)).not.toContain("acme");
});

test("a silent provider times out", async () => {
  const { error } = await searching(() => undefined, { route: { policy: { timeout_ms: 30 } } });
  expect([error.kind, error.code]).toEqual(["search_unavailable", "search/timeout"]);
});

test("a redirect is not followed", async () => {
  const elsewhere = await loopback(() => ({ body: {} }));
  const { error } = await searching({ status: 302, headers: { location: elsewhere.url }, body: "" });
  expect([error.kind, elsewhere.requests]).toEqual(["misconfigured", []]);
});

test("the caller's results are used as they are, and having neither kind is an error", async () => {
  const search = () => expect.unreachable();
  const input = { topic: "acme" };
  expect((await tryRoute(demoRoute(keys), { input, search: [] }, "ok", { search })).result.output).toBe("ok");
  expect((await tryRoute(demoRoute(keys), { input })).error.code).toBe("route/no-search");
});
