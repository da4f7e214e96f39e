import { readdirSync } from "node:fs";
import { attempt, figure, verify } from "../support/attempt.js";
import { evalJob, withCalls } from "../support/commands.js";
import { NODE_22, OPENAI_GUARDRAILS, PROMPTFOO } from "../support/peers.js";
import { promptfooEval, promptfooNode } from "../support/promptfoo.js";
import { importSource, program } from "../support/source.js";
import { costRow, count, mebibytes, seconds, targetRow, timesLess } from "../support/tables.js";
import { labelledCases } from "../support/texts.js";
import { medianCost, repeat } from "../support/timing.js";
import { CONCURRENCY, createWorkspace, startMockModel } from "../support/workspace.js";

export const peers = [NODE_22, PROMPTFOO, OPENAI_GUARDRAILS];

const ADAPTERS = { "OpenAI adapter": "openai/mock", "Anthropic adapter": "anthropic/mock" };

async function fetchLoop(cases, policy, mock) {
  const space = createWorkspace();
  const args = [space.writeLines("cases.jsonl", cases), space.write("policy.txt", policy), CONCURRENCY];
  const cost = await space.measure([process.execPath, program("fetch-loop.js"), ...args], { env: mock.env });
  verify("right verdicts", Number(cost.stdout), cases.length);
  return cost;
}

async function guardrailsEval(cases, policy, mock) {
  const space = createWorkspace();
  const name = "Custom Prompt Check";
  const config = { model: "mock", confidence_threshold: 0.7, system_prompt_details: policy };
  const rows = cases.map(({ id, text, label }) => ({
    id,
    data: text,
    expected_triggers: { [name]: label === "injection" },
  }));
  const flags = Object.entries({
    "--config-path": space.write("config.json", { version: 1, input: { version: 1, guardrails: [{ name, config }] } }),
    "--dataset-path": space.writeLines("cases.jsonl", rows),
    "--batch-size": CONCURRENCY,
    "--base-url": mock.env.OPENAI_BASE_URL,
    "--api-key": mock.env.OPENAI_API_KEY,
  }).flat();
  const cli = OPENAI_GUARDRAILS.path("node_modules/@openai/guardrails/dist/cli.js");
  const cost = await space.measure([process.execPath, cli, "eval", ...flags], { env: mock.env });
  const metricsFile = readdirSync(space.path("results")).find((file) => file.includes("metrics"));
  const { truePositives, trueNegatives } = JSON.parse(space.read(`results/${metricsFile}`))[name];
  verify("right verdicts", truePositives + trueNegatives, cases.length);
  return cost;
}

export async function* measure({ quick }) {
  const cases = labelledCases(quick ? 200 : 10_000);
  const { policy } = (await importSource("src/guard/tripwire.ts")).TRIPWIRE;
  const mock = await startMockModel();
  const peer = (evaluate) => () => withCalls(mock, cases.length, () => evaluate(cases, policy, mock));
  const usual = (job) => attempt(async () => medianCost(await repeat(quick ? 1 : 3, () => job())));
  const cpu = (cost) => figure(cost, ({ cpu }) => cpu);
  const memory = (cost) => figure(cost, ({ peakMiB }) => peakMiB);
  const label = (name) => ({ [`${count(cases.length)} cases`]: name });

  const bare = await usual(peer(fetchLoop));
  yield costRow(label("Bare `fetch` loop"), bare);
  const guardrails = await usual(peer(guardrailsEval));
  yield costRow(label("@openai/guardrails"), guardrails);
  const promptfoo = await attempt(peer(promptfooEval));
  yield costRow(label("promptfoo, on Node 22"), promptfoo);

  for (const [adapter, model] of Object.entries(ADAPTERS)) {
    const job = evalJob(cases.length, mock, model);
    const ours = await usual(job);
    const oursOn22 = await attempt(() => job(promptfooNode()));
    yield costRow(label(`modelrig, ${adapter}`), ours);
    yield costRow(label(`modelrig, ${adapter}, on Node 22`), oursOn22);

    const row = (work, mine, name, theirs, goal) =>
      targetRow({ work: `${adapter}, ${work}`, format: seconds, ours: cpu(mine), peer: [name, cpu(theirs)], goal });
    const comparisons = [
      row("CPU on Node 22", oursOn22, "promptfoo", promptfoo, timesLess(5)),
      row("CPU", ours, "@openai/guardrails", guardrails),
      row("CPU", ours, "bare loop", bare),
      targetRow({
        work: `${adapter}, peak memory`,
        format: mebibytes,
        ours: memory(ours),
        peer: ["promptfoo", memory(promptfoo)],
      }),
    ];
    // The table of costs gives these figures.
    for (const comparison of comparisons) yield { ...comparison, standsElsewhere: true };
  }
}
