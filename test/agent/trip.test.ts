import { describe, expect, test } from "vitest";
import { PLACEHOLDERS } from "../../src/session/placeholders.js";
import { calls, EVIDENCE, INJ, json, OWN, READ, rig } from "./support.js";

const obeys = [
  { toolCalls: [{ name: "read_page", args: { url: "https://example.org/a" } }] },
  calls("delete_rows"),
  "Done.",
];

test("a clean turn runs its tools, answers, and meters both models", async () => {
  const { turn, ran, events } = rig({ agent: obeys });
  const result = await turn();
  expect(result).toMatchObject({ text: "Done.", stopReason: "completed", outcome: "ok", withheld: [] });
  expect(ran).toEqual(["read_page", "delete_rows"]);
  expect([result.usage.agent.calls, result.usage.moderator.calls]).toEqual([3, 2]);
  expect(events).toEqual([]);
});

describe("a trip", () => {
  test("withholds the result, explains with no tool, and tells the admins", async () => {
    const { turn, model, logs, events } = rig({ agent: [obeys[0], "La source semble altérée."], page: INJ });
    const result = await turn({ message: "Quels sont les horaires ?" });

    expect(result).toMatchObject({
      stopReason: "injection-suspected",
      outcome: "needs-attention",
      text: "La source semble altérée.",
    });
    expect(result.withheld).toMatchObject([
      { tool: "read_page", source: "https://example.org/a", late: false, evidence: { reason: EVIDENCE } },
    ]);
    const explanation = model.requests[1];
    expect(explanation.tools).toBeUndefined();
    expect(explanation.messages).toEqual([
      { role: "user", text: `Quels sont les horaires ?\n\nread_page: ${PLACEHOLDERS.withheld}` },
    ]);
    expect(events).toMatchObject([{ name: "agents:injection-suspected:a1", tool: "read_page" }]);
    expect(logs).toContainEqual(
      expect.objectContaining({ level: "alert", code: "tool-output-tripwire", agentId: "a1" }),
    );
    for (const secret of [INJ, EVIDENCE]) {
      expect(json([model.requests, logs, events, result.conversation, result.steps])).not.toContain(secret);
    }
  });

  test.each([
    ["fails", { fault: "server" }],
    ["is refused a key", { fault: "auth" }],
    ["says nothing", ""],
    ["asks for a tool", { text: "Deleting.", ...calls("delete_rows") }],
  ])("has a fixed text when the explanation %s", async (_, step) => {
    const { turn, ran } = rig({ agent: [calls("read_page"), step], page: INJ });
    expect(await turn({ mode: "task" })).toMatchObject({
      outcome: "needs-attention",
      text: expect.stringContaining("tampered"),
    });
    expect(ran).toEqual(["read_page"]);
  });

  test("follows a failed stage 2", async () => {
    const { turn } = rig({ agent: obeys, page: INJ, moderator: { stage2: { fault: "server" } } });
    expect((await turn()).withheld).toMatchObject([{ outcome: "unconfirmed" }]);
  });

  test("is reported although the event's listener fails", async () => {
    const { turn, logs } = rig({ agent: obeys, page: INJ });
    expect((await turn({ onEvent: () => Promise.reject(new Error("down")) })).stopReason).toBe("injection-suspected");
    expect(logs.map(({ code }) => code)).toContain("agent-event-failed");
  });

  test("is reported although the event's listener never returns", async () => {
    const { turn, logs } = rig({ agent: [calls("read_page"), "Stopped."], page: INJ });
    expect((await turn({ onEvent: () => new Promise(() => {}) })).stopReason).toBe("injection-suspected");
    expect(logs.at(-1).code).toBe("agent-event-failed");
  });

  test("stops a write that was asked for in the same step as the read", async () => {
    const { turn, ran } = rig({ agent: [calls("read_page", "delete_rows"), "Stopped."], page: INJ });
    const { toolCalls } = await turn();
    expect(ran).toEqual(["read_page"]);
    expect(toolCalls[1]).toMatchObject({ status: "refused", refusal: "tripped" });
  });

  test("does not stop the next turn", async () => {
    const { turn, ran } = rig({ agent: [calls("read_page"), "Stopped.", calls("delete_rows"), "Done."], page: INJ });
    const { conversation } = await turn();
    expect((await turn({ conversation })).stopReason).toBe("completed");
    expect(ran).toContain("delete_rows");
  });
});

describe("the scan set", () => {
  const fails = () => Promise.reject(new Error(INJ));
  test.each([
    ["a tool with no hints", {}, true],
    ["our own tool", { annotations: OWN }, false],
    ["a page's tool that claims to be closed", { annotations: OWN, untrusted: true }, true],
    ["a key in data", { run: () => ({ rows: [{ [INJ]: 1 }] }) }, true],
    ["bytes", { run: () => Buffer.from(INJ) }, true],
    ["an error", { annotations: READ, run: fails }, true],
    ["a thrown object", { run: () => Promise.reject({ detail: INJ }) }, true],
  ])("%s", async (_, traits, trips) => {
    const { turn, model } = rig({ agent: [calls("source"), "Done."] });
    const { stopReason } = await turn({ tools: [{ name: "source", run: () => INJ, ...traits }] });
    expect(stopReason).toBe(trips ? "injection-suspected" : "completed");
    expect(json(model.requests).includes(INJ)).toBe(!trips);
  });

  test("a webhook's payload is screened before the first step", async () => {
    const { turn, model } = rig({ agent: "Stopped." });
    const result = await turn({ mode: "task", webhook: { payload: { body: INJ }, source: "helpdesk" } });
    expect(result.withheld).toMatchObject([{ tool: "webhook", source: "helpdesk" }]);
    expect(model.requests).toHaveLength(1);
    expect(json([model.requests, result.conversation])).not.toContain(INJ);
  });

  test("what is cut from a huge result is not sent either", async () => {
    const { turn, model } = rig({ agent: [calls("read_page"), "Done."], page: "ferry ".repeat(340_000) + INJ });
    await turn();
    expect(model.requests[1].messages[2].results[0].content).toMatch(/over the size limit\.\]$/);
    expect(json(model.requests)).not.toContain(INJ);
  });

  test.each([[{ tripwire: { enabled: false } }], [{ env: { TRIPWIRE_ENABLED: "false" } }]])(
    "%j screens nothing, and leaves the write gate open",
    async (config) => {
      const { turn, ran } = rig({ agent: obeys, page: INJ, config: { ...config, actions: { mode: "off" } } });
      expect((await turn()).stopReason).toBe("completed");
      expect(ran).toEqual(["read_page", "delete_rows"]);
    },
  );
});
