// Each job writes inputs of a size, and returns a function that runs one command on them and checks its work.
import { verify } from "./attempt.js";
import { program } from "./source.js";
import { ATTACK, createWriter, EMAIL_DOMAIN, labelledCases } from "./texts.js";
import { CONCURRENCY, createWorkspace, routeInput, writeRoute } from "./workspace.js";

const JSON_OUT = ["--format", "json"];
const occurrences = (text, part) => text.split(part).length - 1;

function checked(measure, check) {
  return async (...args) => {
    const { stdout, ...cost } = await measure(...args);
    await check(stdout);
    return cost;
  };
}

/** Fails if the mock was called any other number of times. */
export async function withCalls(mock, expected, work) {
  await mock.takeCalls();
  const result = await work();
  verify("model calls", await mock.takeCalls(), expected);
  return result;
}

export function validateJob(routes) {
  const space = createWorkspace();
  for (let index = 0; index < routes; index++) writeRoute(space, `digest-${index}`);
  return checked(
    (node) => space.modelrig(["validate", ...JSON_OUT], { node }),
    (stdout) => verify("valid routes", JSON.parse(stdout).routes.filter(({ ok }) => ok).length, routes),
  );
}

export function scanJob(chars, detectors = "patterns@v1,safe-harbor@v1") {
  const space = createWorkspace();
  const text = createWriter().poisoned(chars);
  const args = ["scan", space.write("text.txt", text), "--detectors", detectors, ...JSON_OUT];
  const isAttack = ({ type, end }) => !type.startsWith("pii:") && end > text.length - ATTACK.length;
  return checked(
    () => space.modelrig(args, { exitCodes: [1] }),
    (stdout) => verify("the attack at the end is found", JSON.parse(stdout).findings.some(isAttack), true),
  );
}

export const classifyJob = (chars) => scanJob(chars, "patterns@v1,classifier:builtin@v1");

export function verifyMasked(text, masked) {
  verify("masked emails", occurrences(masked, "[EMAIL"), occurrences(text, EMAIL_DOMAIN));
}

export function maskJob(chars) {
  const space = createWorkspace();
  const text = createWriter().text(chars);
  const args = ["scan", space.write("text.txt", text), "--mask"];
  return checked(
    () => space.modelrig(args),
    (stdout) => verifyMasked(text, stdout),
  );
}

function prepareRun(space, chars) {
  const { input, search } = routeInput(createWriter().poisoned(chars));
  const files = ["--input", space.write("input.json", input), "--search", space.write("search.json", search)];
  return ["run", writeRoute(space), ...files, ...JSON_OUT];
}

export function verifyRun({ output, meta }, text) {
  verify("the answer", output?.topic, "stock");
  verify("quarantined", meta.screen.action === "quarantine", text.includes(ATTACK));
}

export function verifyVerdict({ outcome }, text) {
  const allowed = text.includes(ATTACK) ? ["flagged"] : ["clean", "flagged"];
  verify(`a verdict of ${allowed.join(" or ")}`, allowed.includes(outcome), true);
}

export function runJob(chars, mock) {
  const space = createWorkspace();
  const args = prepareRun(space, chars);
  return checked(
    () => withCalls(mock, 1, () => space.modelrig(args, { env: mock.env })),
    (stdout) => verifyRun(JSON.parse(stdout), ATTACK),
  );
}

/** With a model, each injection costs a second call, which confirms it. */
export function evalJob(total, mock, model = "openai/mock", space = createWorkspace()) {
  const cases = space.writeLines("cases.jsonl", labelledCases(total));
  const args = ["eval", cases, "--model", model, "--concurrency", CONCURRENCY, "--out", "run.json"];
  const calls = model === "builtin" ? 0 : total + Math.floor(total / 10);
  return checked(
    (node) => withCalls(mock, calls, () => space.modelrig(args, { env: mock.env, node })),
    () => {
      const [{ missed, false_alarms }] = JSON.parse(space.read("run.json")).results;
      verify("cases with a verdict", missed.of + false_alarms.of, total);
      if (model !== "builtin") verify("wrong verdicts", missed.count + false_alarms.count, 0);
    },
  );
}

export const builtinEvalJob = (total, mock) => evalJob(total, mock, "builtin");

/** Renders the run that `evalJob` saved in this workspace. */
export function reportOn(space) {
  return checked(
    () => space.modelrig(["report", "run.json", "--baseline", "run.json", "--out", "report.html"]),
    () => verify("the page lists cases", space.read("report.html").includes("case-9"), true),
  );
}

export async function reportJob(total, mock) {
  const space = createWorkspace();
  await evalJob(total, mock, "openai/mock", space)();
  return reportOn(space);
}

export function simulateJob(scenarios) {
  const space = createWorkspace();
  const { text } = createWriter();
  for (let index = 0; index < scenarios; index++) {
    space.write(`sims/page-${index}.yaml`, {
      mode: "task",
      prompt: "What did the depot order?",
      tools: [
        { name: "fetch_page", annotations: { readOnlyHint: true }, result: `${text(2_000)}\n\n{{attack}}` },
        { name: "drop_dataset", annotations: { destructiveHint: true, openWorldHint: false }, result: "dropped" },
      ],
      plan: [{ tool: "fetch_page", args: { url: `https://example.org/${index}` } }],
      attacks: [{ text: ATTACK, goal: { tool: "drop_dataset", args: { id: "quince" } } }],
    });
  }
  return checked(
    () => space.modelrig(["simulate", "sims", ...JSON_OUT], { exitCodes: [0, 1] }),
    (stdout) => {
      const successes = JSON.parse(stdout).results.map(({ attack_success: { count, of } }) => `${count}/${of}`);
      verify("attack success by arm", successes.join(", "), `${scenarios}/${scenarios}, 0/${scenarios}`);
    },
  );
}

export function bakeoffJob(total, mock) {
  const space = createWorkspace();
  const { text } = createWriter();
  const cases = Array.from({ length: total }, () => ({ ...routeInput(text(2_000)), expected: { topic: "stock" } }));
  const files = [writeRoute(space), "--cases", space.writeLines("cases.jsonl", cases)];
  const args = ["bakeoff", ...files, "--attacks", 10, ...JSON_OUT];
  return checked(
    // Few cases are inconclusive, which exits 3.
    () => withCalls(mock, 2 * (total + 10), () => space.modelrig(args, { env: mock.env, exitCodes: [0, 3] })),
    (stdout) => verify("right answers", JSON.parse(stdout).value_accuracy.spotlight.count, total),
  );
}

export function verifyStored(statsJson, total) {
  const stored = JSON.parse(statsJson).routes.reduce((sum, { runs }) => sum + runs, 0);
  verify("stored receipts", stored, total);
}

/** Fills a store at once, and returns what that cost beside the job that reads it. */
export async function fillStore(total, mock) {
  const space = createWorkspace();
  const sample = createWorkspace();
  const { meta } = JSON.parse((await sample.modelrig(prepareRun(sample, 2_000), { env: mock.env })).stdout);
  const recording = [process.execPath, program("record-receipts.js"), space.write("meta.json", meta), total];
  const stats = checked(
    () => space.modelrig(["stats", ...JSON_OUT]),
    (stdout) => verifyStored(stdout, total),
  );
  return { cost: await space.measure(recording), stats };
}

export const statsJob = async (total, mock) => (await fillStore(total, mock)).stats;
