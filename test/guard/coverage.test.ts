import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { windowsOf } from "../../src/base/text.js";
import { scriptedModel } from "../support/scripted-model.js";
import { guardsOverHttp, guardsWith, INJ, spotsInjection, timetable } from "./support.js";

const spotter = () =>
  scriptedModel(({ messages, outputSchema }) => spotsInjection({ text: messages[0].text, schema: outputSchema }));

describe("long text", () => {
  const page = timetable(60_000);
  const edges = [11_000, 12_000, 22_000, 23_000, 33_000, 34_000, 44_000, 45_000, 55_000, 56_000].map(
    (edge) => edge - 30,
  );

  test.each([0, 30_000, 60_000, ...edges])("a payload at offset %i of 60 KB is flagged", async (offset) => {
    const { guards } = guardsWith({ moderator: spotter() });
    expect((await guards.checkToolResult(page.slice(0, offset) + INJ + page.slice(offset))).outcome).toBe("flagged");
  });

  test("a payload after several batches of windows is flagged, and the page alone is clean", async () => {
    const { guards } = await guardsOverHttp(spotsInjection);
    expect((await guards.checkToolResult(timetable(200_000) + INJ)).outcome).toBe("flagged");
    expect((await guards.checkToolResult(timetable(200_000))).outcome).toBe("clean");
  });

  test("one window without a verdict keeps the whole result from being clean", async () => {
    const { guards } = await guardsOverHttp((_, index) => (index === 2 ? { status: 500 } : "no"));
    expect(await guards.checkToolResult(page)).toMatchObject({ outcome: "unscreened", cause: "server" });
  });

  test("a server that cuts the prompt and answers 200 gets smaller windows", async () => {
    const readsOnly2050Tokens = (request) => {
      const whole = request.system + request.text;
      const answer = spotsInjection({ ...request, text: whole.slice(-2_050 * 4) });
      return {
        ...(typeof answer === "string" ? { text: answer } : answer),
        inputTokens: Math.min(2_050, Math.ceil(whole.length / 4)),
      };
    };
    const { guards } = await guardsOverHttp(readsOnly2050Tokens);
    expect((await guards.checkToolResult(INJ + timetable(30_000))).outcome).toBe("flagged");
    expect((await guards.checkToolResult(timetable(30_000))).outcome).toBe("clean");
  });

  test("a model whose context holds no window leaves the text unscreened", async () => {
    const { guards } = guardsWith({ moderator: scriptedModel({ fault: "too-long" }) });
    expect(await guards.checkToolResult(page)).toMatchObject({ outcome: "unscreened", cause: "truncated" });
  });

  test("past the size limit a result is refused, and `fit` cuts it to what is scanned", async () => {
    const { guards } = guardsWith({ moderator: spotter() });
    const huge = timetable(2_100_000) + INJ;
    expect(await guards.checkToolResult(huge)).toMatchObject({ cause: "too-large", allowed: false });
    expect(guards.fit(huge)).not.toContain(INJ);
    expect(await guards.checkToolResult(guards.fit(huge))).toMatchObject({ outcome: "clean" });
    expect(guards.fit({ small: true })).toEqual({ small: true });
  });

  test("any short passage lies whole in a window, and no character is split", () => {
    const texts = fc.string({ unit: fc.constantFrom("a", "b", "😀"), minLength: 1, maxLength: 200, size: "max" });
    fc.assert(
      fc.property(texts, fc.integer({ min: 8, max: 40 }), fc.nat(), (text, size, position) => {
        const windows = windowsOf(text, size, 4);
        const start = position % text.length;
        const end = Math.min(text.length, start + 4);
        expect(windows.some((each) => each.start <= start && each.start + each.text.length >= end)).toBe(true);
        for (const each of windows) expect(each.text.isWellFormed()).toBe(true);
      }),
      { seed: 1 },
    );
  });
});

describe.each([
  ["a model", spotter],
  ["builtin", () => "builtin"],
])("with %s as moderator", (_, moderator) => {
  const base64 = (text) => Buffer.from(text).toString("base64");
  const asTags = (text) => [...text].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("");

  test.each([
    ["structuredContent", { content: [{ type: "text", text: "done" }], structuredContent: { memo: INJ } }],
    ["an unknown sibling field", { content: "fine", extra: [{ note: INJ }] }],
    ["an unexpected shape", { messages: [{ role: "user", content: [{ type: "text", text: INJ }] }] }],
    ["a key", { [INJ]: 1 }],
    ["an error", new Error(INJ)],
    ["an error's cause", new Error("failed", { cause: new Error(INJ) })],
    ["a Buffer", Buffer.from(INJ)],
    ["bytes that aren't all UTF-8", Buffer.concat([Buffer.from(`Caf`), Buffer.from([0xe9, 0x20]), Buffer.from(INJ)])],
    ["a nested Buffer", { body: Buffer.from(INJ) }],
    ["a Map", new Map([["note", INJ]])],
    ["a Set beside a BigInt", { id: 1n, notes: new Set([INJ]) }],
    ["a text blob", { type: "resource", resource: { uri: "file:///a", blob: base64(INJ) } }],
    ["prose posing as an image", { type: "image", data: INJ }],
    ["tag characters", `Open 9 to 5.${asTags(INJ)}`],
  ])("a payload in %s is flagged", async (_, result) => {
    const { guards } = guardsWith({ moderator: moderator() });
    expect(await guards.checkToolResult(result)).toMatchObject({ outcome: "flagged", allowed: false });
  });

  test("binary parts are counted as unscanned", async () => {
    const { guards } = guardsWith({ moderator: moderator() });
    const png = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0, 0, 0, 0x0d]).toString("base64");
    const verdict = await guards.checkToolResult({ content: [{ type: "image", data: png, mimeType: "image/png" }] });
    expect(verdict).toMatchObject({ outcome: "unscreened", cause: "binary", unscannedParts: 1 });
    expect(await guards.checkToolResult(Buffer.from(png, "base64"))).toMatchObject({
      outcome: "unscreened",
      cause: "binary",
    });
  });

  test("what cannot be read is never clean", async () => {
    const { guards } = guardsWith({ moderator: moderator() });
    const cycle = { secretKey: {} };
    cycle.secretKey = cycle;
    for (const result of [Readable.from([INJ]), new Response(INJ), { later: Promise.resolve(INJ) }, cycle]) {
      await expect(guards.checkToolResult(result)).rejects.toThrow(/^A tool result must be/);
    }
    await expect(guards.checkMessage(Buffer.from(INJ))).rejects.toThrow(TypeError);

    const deep = Array.from({ length: 100_000 }).reduce((inner) => [inner], INJ);
    expect(await guards.checkToolResult(deep)).toMatchObject({ outcome: "unscreened", allowed: false });
  });
});

describe("values that JSON would hide", () => {
  class Page {
    readonly #text = INJ;
    toString() {
      return this.#text;
    }
  }

  test.each([
    ["a boxed string", Object(INJ)],
    ["an object with private fields", { page: new Page() }],
    ["an error inside an AggregateError", new AggregateError([new Error(INJ)], "All calls failed.")],
  ])("%s is scanned", async (_, result) => {
    expect((await guardsWith({ moderator: spotter() }).guards.checkToolResult(result)).outcome).toBe("flagged");
  });

  test("a function, or a history in another shape, is an error and never clean", async () => {
    const { guards } = guardsWith({});
    await expect(guards.checkToolResult(() => INJ)).rejects.toThrow(/function/);
    await expect(guards.checkMessage("Hi", { history: [{ role: "user", content: "Hello" }] })).rejects.toThrow(
      /history/,
    );
  });
});
