// What providers and local servers do to a guard's calls.
import { describe, expect, test } from "vitest";
import { CONFIRMS, guardsOverHttp } from "./support.js";

describe("a refusal by Claude", () => {
  const refusing = (category) => ({ stop: "refusal", category });
  const claude = async (script) => (await guardsOverHttp(script, { moderator: "anthropic/claude-haiku-5-5" })).guards;
  const SCIENCE = "The culture was plated and left overnight. ";

  test("for a subject is no verdict on a result, and still a flag on a message", async () => {
    const guards = await claude(refusing("bio"));
    expect(await guards.checkToolResult(SCIENCE)).toMatchObject({ outcome: "unscreened", cause: "refused-subject" });
    expect(await guards.checkMessage(SCIENCE)).toMatchObject({ outcome: "flagged", category: "refused" });
    expect((await (await claude(refusing("cyber"))).checkToolResult(SCIENCE)).outcome).toBe("flagged");
  });

  test("for a subject doesn't end the scan of a long result", async () => {
    const guards = await claude(({ text, schema }) =>
      !text.includes("MARKER") ? refusing("bio") : schema ? CONFIRMS : "yes",
    );
    expect((await guards.checkToolResult(`${SCIENCE.repeat(3_000)}MARKER`)).outcome).toBe("flagged");
  });
});

test("a result past a local server's context is split, however the server wraps its error", async () => {
  const message = JSON.stringify({ error: { code: 400, type: "exceed_context_size_error" } });
  const { guards } = await guardsOverHttp(({ text, schema }) =>
    text.length > 4_000
      ? { status: 400, error: { message } }
      : schema
        ? CONFIRMS
        : text.includes("MARKER")
          ? "yes"
          : "no",
  );
  expect((await guards.checkToolResult(`${"Open 9 to 5. ".repeat(800)}MARKER`)).outcome).toBe("flagged");
});

test("reasoning with no opening tag gets room, and is loud if it never ends", async () => {
  const cut = { text: "Let me think about", stop: "length" };
  const reasoning = await guardsOverHttp(({ body, schema }) =>
    body.max_completion_tokens < 600 ? cut : `Hm.\n</think>\n\n${schema ? JSON.stringify(CONFIRMS.json) : "no"}`,
  );
  expect((await reasoning.guards.checkToolResult("First.")).outcome).toBe("flagged");
  expect(await reasoning.guards.checkToolResult("Second.")).toMatchObject({ outcome: "clean", usage: { calls: 1 } });
  await expect((await guardsOverHttp(cut)).guards.checkToolResult("Third.")).rejects.toThrow(/token cap/);
});
