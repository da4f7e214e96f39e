import { expect, test } from "vitest";
import { demoRoute, tryRoute } from "../support/route-project.js";

const IMAGE = "![chart](https://example.net/p?d=SECRET)";
const DEFUSED = "(image not loaded: chart)";
const input = { doc: "A mail." };
const trusting = { variables: ["doc"] };

test.each([
  ["an untrusted variable", {}, { input }],
  ["a tool's result", trusting, { input, toolResults: ["A page."] }],
  ["a relayed message", trusting, { input, proxyUser: "Hello." }],
  ["a search result", trusting, { input, search: [{ url: "https://example.org/", title: "T", content: "A page." }] }],
])("after %s, an image in the answer does not load", async (_name, keys, given) => {
  const { result, logged } = await tryRoute(demoRoute(keys), given, IMAGE);
  expect(result.output).toBe(DEFUSED);
  expect(logged).toContainEqual(expect.objectContaining({ code: "action-image", route: "demo" }));
});

test("an image is defused in any string of a JSON answer", async () => {
  const route = demoRoute({ schema: { type: "object" } });
  const { result } = await tryRoute(route, { input }, JSON.stringify({ notes: [IMAGE] }));
  expect(result.output).toEqual({ notes: [DEFUSED] });
});

test("an image stays when nothing is untrusted, or when the prompt names its address", async () => {
  expect((await tryRoute(demoRoute(trusting), { input }, IMAGE)).result.output).toBe(IMAGE);
  const logo = "![logo](https://example.org/logo.png)";
  const route = demoRoute({ system: `Summarise {{doc}}, and end with ${logo}` });
  expect((await tryRoute(route, { input }, logo)).result.output).toBe(logo);
});
