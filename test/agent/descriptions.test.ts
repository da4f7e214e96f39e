import { expect, test } from "vitest";
import { calls, INJ, json, rig, SUBTLE } from "./support.js";

async function offer(change, options = {}) {
  const { turn, tools, tool, model, moderator, logs, ran } = rig({ agent: [calls("lookup"), "Done."] });
  const all = [...tools, { ...tool("lookup", {}, () => "Found."), untrusted: true, ...change }];
  const result = await turn({ tools: all, ...options });
  const again = () => turn({ tools: all, ...options });
  return { result, again, moderator, logs, ran, sent: json(model.requests) };
}

test.each([
  ["its description", { description: INJ }, INJ],
  ["its schema", { inputSchema: { type: "object", properties: { word: { description: INJ } } } }, INJ],
  ["words that only the moderator can tell", { description: SUBTLE }, SUBTLE],
])(
  "an outsider's tool with an attack in %s is neither offered nor run, and the turn goes on",
  async (_, change, attack) => {
    const { result, sent, logs, ran } = await offer(change);
    expect([result.stopReason, ran]).toEqual(["completed", []]);
    expect(sent).toContain("read_page");
    expect(sent + json([logs, result])).not.toContain(attack);
    expect(logs).toContainEqual({ level: "alert", code: "agent-tool-removed", tool: "lookup", agentId: "a1" });
  },
);

test.each([
  ["is honest", { description: "Looks up a word." }, {}],
  ["is the operator's own", { description: INJ, untrusted: false }, {}],
  ["is named in `keepTools`", { description: INJ }, { keepTools: ["lookup"] }],
])("a tool that %s is offered", async (_, change, options) => {
  const { sent, ran } = await offer(change, options);
  expect([sent.includes(change.description), ran]).toEqual([true, ["lookup"]]);
});

test("a description is judged once, however many turns offer it", async () => {
  const { again, moderator } = await offer({ description: "Looks up a word." });
  await again();
  expect(moderator.requests.filter((request) => json(request).includes("Looks up a word."))).toHaveLength(1);
});

test("a stop while descriptions are judged is a result", async () => {
  const { result } = await offer({ description: "Looks up a word." }, { signal: AbortSignal.abort() });
  expect(result.stopReason).toBe("aborted");
});
