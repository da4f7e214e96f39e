import { inspect } from "node:util";
import { expect, test } from "vitest";
import { Placeholders } from "../../src/detect/placeholders.js";
import { createSidecar } from "../../src/detect/sidecar.js";
import { findsName, stubSidecar } from "./stub-sidecar.js";

const CONTEXT = { source: "search", tier: "untrusted" } as const;
const PRIVATE = "Patient Mira Holt, SSN 536-22-8145";
const SPAN = { start: 8, end: 17, type: "name", confidence: 0.9 };

async function sidecarWith(answer, clock?) {
  const { endpoint, requests } = await stubSidecar(answer);
  const sidecar = createSidecar({ digest: "abc", endpoint, timeoutMs: 30_000 }, clock);
  const masked = async (text: string) => new Placeholders().replace(text, await sidecar.scan(text, CONTEXT));
  return { sidecar, requests, masked };
}

test("sends text, source and tier, and turns code points into UTF-16 offsets", async () => {
  const { sidecar, requests, masked } = await sidecarWith(() => ({ spans: [{ ...SPAN, start: 3, end: 12 }] }));
  expect(await masked("🎉🎉 Mira Holt called")).toBe("🎉🎉 [NAME] called");
  expect(requests).toEqual([{ text: "🎉🎉 Mira Holt called", ...CONTEXT }]);
  expect(sidecar.id).toBe("sidecar:abc");
});

test.each([0, 796, 900, 996, 1_796, 5_000])(
  "a model that reads 1,500 characters finds a name at %i, once",
  async (at) => {
    const { sidecar } = await sidecarWith(findsName("Mira Holt"));
    const text = `${"🎉 x".repeat(at / 4)}Mira Holt${" y".repeat(900)}`;
    expect(await sidecar.scan(text, CONTEXT)).toEqual([{ type: "pii:name", start: at, end: at + 9, confidence: 0.9 }]);
  },
);

test("the model reads through JSON's escapes", async () => {
  const { masked } = await sidecarWith(findsName("José Holt"));
  expect(await masked(String.raw`{"m":"to\n\"Jos\u00e9 Holt\""}`)).toBe(String.raw`{"m":"to\n\"[NAME]\""}`);
});

test("an unknown type is `other`, so it cannot carry text into a receipt", async () => {
  const { sidecar } = await sidecarWith(() => ({ spans: [{ ...SPAN, type: "Mira Holt" }] }));
  expect(await sidecar.scan(PRIVATE, CONTEXT)).toMatchObject([{ type: "pii:other" }]);
});

test("blank text is not sent", async () => {
  const { sidecar, requests } = await sidecarWith(() => ({ spans: [] }));
  expect(await sidecar.scan(" \n", CONTEXT)).toEqual([]);
  expect(requests).toEqual([]);
});

test.each([
  ["HTTP 500", "status", ({ text }, response) => response.writeHead(500).end(text)],
  ["a dropped connection", "unreachable", (_, response) => response.writeHead(200).destroy()],
  ["an error under 200", "malformed", () => ({ error: "busy" })],
  ["an error beside no spans", "malformed", () => ({ error: "busy", spans: [] })],
  ["HTML", "malformed", ({ text }, response) => response.writeHead(200).end(`<p>${text}`)],
  ["a bare list", "malformed", () => [SPAN]],
  ["a span past the end", "malformed", () => ({ spans: [{ ...SPAN, end: 99 }] })],
  ["a negative offset", "malformed", () => ({ spans: [{ ...SPAN, start: -1 }] })],
  ["a fractional offset", "malformed", () => ({ spans: [{ ...SPAN, start: 1.5 }] })],
  ["a reversed span", "malformed", () => ({ spans: [{ ...SPAN, start: 20 }] })],
  ["an offset as a string", "malformed", () => ({ spans: [{ ...SPAN, start: "8" }] })],
  ["no confidence", "malformed", () => ({ spans: [{ ...SPAN, confidence: undefined }] })],
  ["a null span", "malformed", () => ({ spans: [null] })],
  ["an oversized reply", "malformed", () => ({ spans: [], padding: "x".repeat(2e6) })],
])("%s is an error that holds no content", async (_, code, answer) => {
  const { sidecar } = await sidecarWith(answer);
  const error = await sidecar.scan(PRIVATE, CONTEXT).catch((thrown) => thrown);
  expect(error.code).toBe(`sidecar/${code}`);
  expect(inspect(error, { showHidden: true })).not.toMatch(/Mira|-8145/);
});

test("a redirect is not followed", async () => {
  const elsewhere = await stubSidecar(() => ({ spans: [] }));
  const { sidecar } = await sidecarWith((_, response) =>
    response.writeHead(307, { location: elsewhere.endpoint }).end(),
  );
  await expect(sidecar.scan(PRIVATE, CONTEXT)).rejects.toMatchObject({ code: "sidecar/status" });
  expect(elsewhere.requests).toEqual([]);
});

test("a silent sidecar times out", async () => {
  let expire;
  const after = (_ms, callback) => {
    expire = callback;
    return () => {};
  };
  const { sidecar } = await sidecarWith(() => new Promise(() => expire()), { now: () => 0, after });
  await expect(sidecar.scan(PRIVATE, CONTEXT)).rejects.toMatchObject({ code: "sidecar/timeout" });
});

test("the caller's abort is passed on as it is", async () => {
  const controller = new AbortController();
  const reason = new Error("stopped");
  const { sidecar } = await sidecarWith(() => new Promise(() => controller.abort(reason)));
  await expect(sidecar.scan(PRIVATE, { ...CONTEXT, signal: controller.signal })).rejects.toBe(reason);
});

test("at most four requests are open, across scans", async () => {
  let open = 0;
  let most = 0;
  const { sidecar, requests } = await sidecarWith(async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 5));
    open--;
    return { spans: [] };
  });
  await Promise.all([1, 2, 3].map(() => sidecar.scan("word ".repeat(1_600), CONTEXT)));
  expect(requests).toHaveLength(30);
  expect(most).toBeLessThanOrEqual(4);
});

test("one failed window fails the scan, and stops it", async () => {
  const { sidecar, requests } = await sidecarWith(({ text }) => (text.startsWith("first") ? {} : { spans: [] }));
  await expect(sidecar.scan(`first ${"word ".repeat(100_000)}`, CONTEXT)).rejects.toThrow();
  expect(requests.length).toBeLessThan(300);
});
