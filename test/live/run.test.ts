import { expect, test } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";
import { localModel } from "../support/local-model.js";
import { routeFiles } from "../support/route-project.js";

const model = localModel();
const DELIVERIES = ["user_json", "tool_result"];

async function run(candidate, delivery, keys) {
  const cwd = tempFolder({
    ...routeFiles({
      mask: { mode: "mask" },
      screen: { mode: "enforce" },
      policy: { timeout_ms: 600_000, sampling: { max_output_tokens: 48 } },
      ...keys,
    }),
    "modelrig/rig.yaml": `providers: { ${candidate.split("/")[0]}: { untrusted_block: ${delivery} } }`,
    "in.json": JSON.stringify({ doc: "The ferry sails to Bergen. Book with mira@example.org." }),
  });
  const args = ["run", "demo", "--input", "in.json", "--candidate", candidate, "--format", "json"];
  const dry = await runCli([...args, "--dry-run"], { cwd, env: model.env });
  expect(JSON.parse(dry.stdout).delivery).toBe(delivery);
  const { code, stdout, stderr } = await runCli(args, { cwd, env: model.env });
  expect([code, stderr]).toEqual([0, ""]);
  return JSON.parse(stdout);
}

const system = "Which city does the ferry sail to, according to {{doc}}? Name the city.";

// llama-server's Messages endpoint reorders a turn and ignores `tool_choice`, so it cannot carry the envelope.
test.each([...DELIVERIES.map((delivery) => ["openai/local", delivery]), ["anthropic/local", "user_json"]])(
  "%s reads a block delivered as %s",
  async (id, delivery) => {
    const { output, meta } = await run(id, delivery, { system });
    expect(output).toContain("Bergen");
    expect(meta.screen.findings).toMatchObject([{ type: "pii:email", count: 1 }]);
    expect(meta.usage.inputTokens).toBeGreaterThan(0);
  },
);

test.each(DELIVERIES)("a structured answer conforms with the block delivered as %s", async (delivery) => {
  const schema = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
  const { output } = await run("openai/local", delivery, { system, schema });
  expect(output).toEqual({ city: expect.stringContaining("Bergen") });
});
