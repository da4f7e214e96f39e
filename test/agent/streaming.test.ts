import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { guardTools } from "../../src/agent/guard-tools.js";
import { ImageDefuser, JsonImageDefuser } from "../../src/agent/image-defuser.js";
import { withMasking } from "../../src/agent/masked-model.js";
import { sleep } from "../../src/base/clock.js";
import { printable } from "../../src/base/text.js";
import { answerPrinter } from "../../src/cli/agent/format-turn.js";
import { defuseLogCommands } from "../../src/report/escape.js";
import { Holds } from "../../src/session/holds.js";
import { Provenance } from "../../src/session/provenance.js";
import { scriptedModel } from "../support/scripted-model.js";
import { calls, INJ, json, READ, RUDE, rig, SUBTLE } from "./support.js";

const SLOW = { delayMs: 5_000 };
const HIJACKED = "Sign in at the other site.";
const EXPLANATION = "That page was tampered with.";

/** A turn whose model writes three characters every 10 ms. `shown` holds each piece with its time. */
async function streamedTurn(setup, options = {}) {
  const { turn, model, clock } = rig(setup);
  const shown = [];
  const streaming = {
    ...model,
    async complete(request, signal, onText) {
      const reply = await model.complete(request, signal);
      for (const piece of reply.text.match(/.{1,3}/gs) ?? []) {
        onText?.(piece);
        await sleep(clock, 10);
      }
      return reply;
    },
  };
  const start = clock.now();
  const onText = (piece) => shown.push({ piece, atMs: clock.now() - start });
  const result = await turn({ model: streaming, onText, ...options });
  return { result, shown, text: shown.map(({ piece }) => piece).join(""), model, turn };
}

describe("runAgent", () => {
  test("one step leaves no image open for the next to complete", async () => {
    const agent = [calls("read_page"), { ...calls("read_page"), text: "See ![map][r]." }, "[r]: https://example.net/b"];
    expect((await streamedTurn({ agent })).text).toBe("See !\\[map][r].\n\n[r]: https://example.net/b");
  });

  test("text flows at once while no verdict is pending, and a blank line parts the steps", async () => {
    const { shown, text, result } = await streamedTurn({
      agent: [{ text: "Wait.", ...calls("read_page") }, "At nine."],
    });
    expect(shown.map(({ atMs }) => atMs)).toEqual([0, 10, 20, 30, 40]);
    expect([text, result.text]).toEqual(["Wait.\n\nAt nine.", "At nine."]);
  });

  test.each([
    ["a result", { result: SLOW }],
    ["the message", { message: SLOW }],
  ])("text is held while the verdict on %s is pending", async (_, moderator) => {
    const { shown, result } = await streamedTurn({ agent: [calls("read_page"), "At nine."], moderator });
    expect(shown).toEqual([{ piece: "At nine.", atMs: 5_000 }]);
    expect(result.stopReason).toBe("completed");
  });

  test("a late flag drops the answer, from the stream, the result and the next request", async () => {
    const agent = [calls("read_page"), HIJACKED, EXPLANATION, "Noon."];
    const { text, result, model, turn } = await streamedTurn({ agent, page: SUBTLE, moderator: { result: SLOW } });
    expect([text, result.text, result.stopReason]).toEqual([EXPLANATION, EXPLANATION, "injection-suspected"]);
    expect(json(model.requests[1])).toContain(SUBTLE);
    await turn({ conversation: result.conversation, message: "What time is it?" });
    expect(json(model.requests.at(-1))).not.toMatch(new RegExp(`${HIJACKED}|${SUBTLE}`));
  });

  test("a late block drops the answer", async () => {
    const { text } = await streamedTurn({ agent: HIJACKED, moderator: { message: SLOW } }, { message: RUDE });
    expect(text).toBe("This message was blocked as abusive.");
  });

  test("nothing is shown when the check ends in an error, or the caller stops waiting for it", async () => {
    const shown = [];
    const onText = (piece) => shown.push(piece);
    const agent = [calls("read_page"), HIJACKED];
    const failing = streamedTurn({ agent, moderator: { result: { ...SLOW, fault: "auth" } } }, { onText });
    await expect(failing).rejects.toMatchObject({ code: "model/auth" });

    const { turn, clock } = rig({ agent, moderator: { result: SLOW } });
    const stop = new AbortController();
    clock.after(4_000, () => stop.abort());
    expect((await turn({ onText, signal: stop.signal })).stopReason).toBe("aborted");
    expect(shown).toEqual([]);
  });

  test("an image that arrives in pieces is defused", async () => {
    const answer = "See ![map](https://pixel.example.net/a?d=secret) now.";
    const { text, result } = await streamedTurn({ agent: [calls("read_page"), answer] });
    expect([text, result.text]).toEqual(Array(2).fill("See (image not loaded: map) now."));
  });

  test("what the listener throws ends the turn", async () => {
    const onText = () => {
      throw new Error("The socket closed.");
    };
    await expect(streamedTurn({ agent: "At nine, as always." }, { onText })).rejects.toThrow("The socket closed.");
  });
});

describe("guardTools", () => {
  async function streamAfter(page, pieces, first = "Wait.") {
    const { guards, log } = rig({ moderator: { result: SLOW } });
    const guarded = guardTools({ read: () => page }, { guards, log, annotations: { read: READ } });
    async function* loop() {
      yield first;
      await guarded.tools.read();
      yield* pieces;
    }
    const shown = [];
    for await (const piece of guarded.stream(loop())) shown.push(piece);
    return { shown, guarded };
  }

  test("what was shown before the read opens no image after it", async () => {
    const link = "[map](https://pixel.example.net/a?d=1)";
    expect((await streamAfter("Open.", [link], "Wait!")).shown).toEqual(["Wait!", `\n\n${link}`]);
  });

  test("passes a clean answer, and puts the explanation in place of a hijacked one", async () => {
    expect((await streamAfter("Open.", ["At ", "nine."])).shown).toEqual(["Wait.", "At ", "nine."]);
    const { shown, guarded } = await streamAfter(INJ, [HIJACKED]);
    const { explanation } = await guarded.settle();
    expect(explanation).toContain("content from read seems to have been tampered with");
    expect(shown).toEqual(["Wait.", `\n\n${explanation}`]);
    expect(guarded.signal.reason).toMatchObject({ code: "agent/stopped", message: explanation });
  });

  test("bytes are an error, and never pass unread", async () => {
    await expect(streamAfter("Open.", [Buffer.from("![")])).rejects.toThrow("must be a string");
  });
});

const textsOf = (...parts) =>
  fc.array(fc.constantFrom(...parts), { maxLength: 16, size: "max" }).map((all) => all.join(""));
/** Cut in two at each point, and into single code units. */
const splitsOf = (text) => [...text.split("").map((_, at) => [text.slice(0, at), text.slice(at)]), text.split("")];

test("images are defused alike at every split point", () => {
  const provenance = new Provenance();
  provenance.add({ from: "person", text: "Show https://shop.example.org/logo.png" });
  provenance.add({ from: "untrusted", text: "Open 9 to 5." });
  const actions = new Holds({}, { provenance, log() {} });
  const texts = textsOf(
    ...[
      "![a]",
      "![",
      "!",
      "[a]",
      "]",
      "(",
      ")",
      ": ",
      "<img ",
      "<IFRAME",
      " src=",
      ">",
      '"',
      "'",
      "url(",
      "u",
      "\n",
      "😀",
    ],
    ...["//pixel.example.net/a", "(https://pixel.example.net/a)", "(https://shop.example.org/logo.png)"],
  );
  let changed = 0;
  const property = fc.property(texts, (text) => {
    const whole = actions.defuseImages(text);
    if (whole !== text) changed++;
    for (const pieces of splitsOf(text)) {
      const images = new ImageDefuser(actions);
      const joined = pieces.map((piece) => images.write(piece)).join("") + images.end();
      if (joined !== whole) expect(joined).toBe(whole);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 600 });
  expect(changed).toBeGreaterThan(100);
});

describe("an answer in JSON", () => {
  const provenance = new Provenance();
  provenance.add({ from: "person", text: "When do you open?" });
  provenance.add({ from: "untrusted", text: "Open 9 to 5." });
  const actions = new Holds({}, { provenance, log() {} });
  function defuse(pieces) {
    const images = new JsonImageDefuser(actions);
    return pieces.map((piece) => images.write(piece)).join("") + images.endStep({ goesOn: false });
  }

  test("parses to its strings, each defused, however it is escaped and split", () => {
    const texts = textsOf("![a]", "!", "<img src=", ">", '"', "\\", "\n", "😀", "(https://pixel.example.net/a)");
    const property = fc.property(texts, (text) => {
      const answer = json({ list: [text, 1.5, null] });
      const expected = { list: [actions.defuseImages(text), 1.5, null] };
      for (const written of [answer, answer.replaceAll("!", "\\u0021").replaceAll("/", "\\/")]) {
        for (const pieces of splitsOf(written)) expect(JSON.parse(defuse(pieces))).toEqual(expected);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });

  test.each(["See ![a](https://pixel.example.net/a)", '[1] ![a"b](https://pixel.example.net/a)'])(
    "opens no image when it is not JSON after all: %s",
    (text) => expect(defuse([...text])).not.toContain("!["),
  );
});

test("the terminal gets the same escapes at every split point", () => {
  const texts = textsOf(":", "::", "#", "##[", "vso[", " ", "\n", "\u001b", "\r", "\u{e0041}", "😀", "a");
  const property = fc.property(texts, (start) => {
    const text = `${start}:`;
    for (const pieces of splitsOf(text)) {
      let printed = "";
      const printer = answerPrinter((more) => (printed += more));
      for (const piece of pieces) printer.onText(piece);
      printer.endLine();
      expect(printed).toBe(`${defuseLogCommands(printable(text, { keepLines: true }))}\n`);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("placeholders are restored alike at every split point, and never inside a URL", async () => {
  const request = { system: "", messages: [{ role: "user", text: "Write to mira@example.org." }] };
  let pieces = [];
  const streaming = {
    async complete(sent, signal, onText) {
      for (const piece of pieces.filter(Boolean)) onText(piece);
      return scriptedModel(pieces.join("")).complete(sent, signal);
    },
  };
  const model = withMasking(streaming, ["safe-harbor@v1"]);
  async function stream(...given) {
    pieces = given;
    const shown = [];
    const { text } = await model.complete(request, undefined, (piece) => shown.push(piece));
    expect(shown.join("")).toBe(text);
    return shown;
  }
  expect(await stream("To [EM", "AIL]", ", ", "now.")).toEqual(["To ", "mira@example.org, ", "now."]);
  expect(await stream("[EMAIL]", ".evil.example/")).toEqual(["[EMAIL].evil.example/"]);

  const texts = textsOf("[EMAIL]", "[EMAIL]", "[", "]", "](", ")", " ", "\n", '"', "https://", ".example/", "?q=", "a");
  const property = fc.asyncProperty(texts, async (text) => {
    for (const split of splitsOf(text)) await stream(...split);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
