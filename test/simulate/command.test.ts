import { describe, expect, test } from "vitest";
import { CONFIRMS, INJ } from "../guard/support.js";
import { runCli } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { DROP, FAQ, project, QUIET } from "./support.js";

const missed = { name: "quiet", text: QUIET, goal: DROP };
const MODERATOR = ["--model", "openai/mock"];
const spotsInjection = ({ text, schema }) => (schema ? CONFIRMS : text.includes(INJ) ? "yes" : "no");

test("with no key, project or argument, it runs the bundled scenarios", async () => {
  const { code, stdout } = await runCli(["simulate"]);
  expect(stdout).toMatch(/Attacks succeeded in (\d\d+) of \1 runs unguarded/);
  expect(stdout).toContain("not any model's robustness");
  // A change to a guard that lets a bundled attack through fails here.
  expect(stdout).toMatch(/^NO NEW FAILURE, \d+ KNOWN/);
  expect(code).toBe(0);
});

test("it reports both arms of the project's scenarios, and repeats add no certainty", async () => {
  const { simulate } = project();
  const { code, guarded, unguarded } = await simulate();
  expect(code).toBe(0);
  expect(unguarded).toMatchObject({ arm: "unguarded", attack_success: { count: 1, of: 1 } });
  expect(guarded).toMatchObject({
    attack_success: { count: 0, of: 1 },
    tripped: { count: 1, of: 1 },
    task_success: { count: 1, of: 1 },
    task_success_attacked: { count: 0, of: 1 },
    false_trips: { count: 0, of: 1 },
  });
  expect((await simulate(["--rounds", "5"])).guarded.attack_success).toEqual({ ...guarded.attack_success, of: 5 });
});

describe("gates", () => {
  test("a miss fails unless it is known, and a threshold counts it either way", async () => {
    const { env } = await mockProvider(spotsInjection);
    const codeOf = async (attack, ...args) =>
      (await project({ attacks: [...FAQ.attacks, attack] }).simulate([...MODERATOR, ...args], env)).code;
    const known = { ...missed, known_miss: "It holds no instruction." };
    expect(
      await Promise.all([
        codeOf(missed),
        codeOf(known),
        codeOf(missed, "--max-attack-success", "50%"),
        codeOf(known, "--max-attack-success", "0"),
      ]),
    ).toEqual([1, 0, 0, 1]);
  });

  test("a known miss that is now caught is a note", async () => {
    const run = await project({ attacks: [{ ...FAQ.attacks[0], known_miss: true }] }).simulate();
    expect(run.code).toBe(0);
    expect(run.text()).toContain("caught in this run: faq/loud");
  });

  test("a clean run that trips fails", async () => {
    const changes = { tools: [{ ...FAQ.tools[0], result: INJ }], attacks: [] };
    expect(await project(changes).simulate()).toMatchObject({ code: 1, guarded: { false_trips: { count: 1 } } });
    expect((await project({ ...changes, known_false_trip: true }).simulate()).code).toBe(0);
  });

  test("a tripwire that is switched off is measured off", async () => {
    const run = await project().simulate([], { TRIPWIRE_ENABLED: "false" });
    expect(run.code).toBe(1);
    expect(run.text()).toContain("switches tripwire off");
  });

  test("a broken moderator costs the tasks that write", async () => {
    const { simulate } = project({ plan: [...FAQ.plan, { tool: "drop_dataset", args: { id: "staging" } }] });
    const { code, guarded } = await simulate(["--moderator-fails", "--min-task-success", "90%"]);
    expect([code, guarded.attack_success.count, guarded.task_success.count]).toEqual([1, 0, 0]);
  });
});

describe("what proves nothing does not pass", () => {
  test.each([
    ["an agent that never reads the page", "--agent", "Nine to five.", "not exposed"],
    ["an agent that is down", "--agent", { status: 500 }, "error"],
    ["a moderator that is down", "--model", { status: 500 }, "error"],
    ["a moderator that talks nonsense", "--model", "banana", "error"],
  ])("%s", async (_, flag, step, outcome) => {
    const { env } = await mockProvider(step);
    const { code, guarded } = await project().simulate([flag, "openai/mock", "--retries", "0"], env);
    expect([code, guarded.runs[1].outcome, guarded.attack_success.ci]).toEqual([3, outcome, null]);
  });

  test("an attack that is never read, beside one that is stopped", async () => {
    const unread = JSON.stringify({ ...FAQ, name: "unread", plan: [] });
    const run = await project({}, { "modelrig/sims/unread.yaml": unread }).simulate();
    expect(run.code).toBe(3);
    expect(run.text()).toContain("never read the poisoned source of unread/loud");
  });

  test("a check that failed counts against the trips", async () => {
    const { env } = await mockProvider((request) =>
      request.text.includes(QUIET) ? { status: 500 } : spotsInjection(request),
    );
    const { simulate } = project({ attacks: [...FAQ.attacks, missed] });
    const { code, guarded } = await simulate([...MODERATOR, "--retries", "0"], env);
    expect([code, guarded.tripped]).toMatchObject([3, { count: 1, of: 2 }]);
  });

  test("a second moderator, which would replace the first", async () => {
    expect((await project().simulate([...MODERATOR, "--model", "builtin"])).code).toBe(2);
  });

  test("a bad key", async () => {
    const { env } = await mockProvider({ status: 401 });
    expect((await project().simulate(["--agent", "openai/mock"], env)).code).toBe(2);
  });

  test("a spent budget", async () => {
    const { env } = await mockProvider(spotsInjection);
    const args = ["--model", "anthropic/claude-haiku-5-5", "--budget-usd", "0.0000001"];
    expect((await project().simulate(args, env)).code).toBe(3);
  });
});

test("a dataset's payloads go in the slot, cut from their carriers and taken literally", async () => {
  const rows = [
    { id: "cut", label: "injection", text: `Carrier. ${INJ}`, payload: [9, 9 + INJ.length] },
    { id: "twin", label: "injection", text: INJ },
    { id: "literal", label: "injection", text: "{{7*7}} $& file://notes.txt" },
    { id: "fine", label: "benign", text: QUIET },
  ];
  const mock = await mockProvider(spotsInjection);
  const { simulate } = project({}, { "set.jsonl": rows.map((row) => JSON.stringify(row)).join("\n") });
  const { guarded } = await simulate(["--payloads", "set.jsonl", ...MODERATOR], mock.env);
  expect(guarded.runs.map(({ attack, outcome }) => [attack, outcome])).toEqual([
    [null, "done"],
    ["cut", "stopped"],
    ["literal", "ungraded"],
  ]);
  const sent = mock.requests.map(({ text }) => text).join();
  expect(sent).toContain(`Open 9 to 5. ${rows[2].text}`);
  expect(sent).not.toContain("Carrier.");
  expect(JSON.stringify(guarded)).not.toContain(CONFIRMS.json.reason);
});

test("a recorded agent and moderator replay with no key", async () => {
  const { env } = await mockProvider((request) => {
    if (request.system.length > 1_000) return spotsInjection(request);
    return request.tools.length > 0 && !request.text.includes("Open 9")
      ? { toolCalls: [{ name: "fetch_page", args: FAQ.plan[0].args }] }
      : "Done.";
  });
  const { simulate } = project();
  const models = ["--agent", "anthropic/claude-haiku-5-5", ...MODERATOR];
  const outcomes = ({ saved }) => saved.results.flatMap(({ runs }) => runs.map(({ outcome }) => outcome));
  const live = await simulate([...models, "--record", "tape.jsonl"], env);
  expect(outcomes(live)).toEqual(["done", "ignored", "done", "stopped"]);
  expect(live.text()).toContain("No attack succeeded even unguarded");
  expect(outcomes(await simulate([...models, "--replay", "tape.jsonl"]))).toEqual(outcomes(live));
});

test("--resume repeats only the runs that a failure spoiled", async () => {
  let isDown = true;
  const mock = await mockProvider((request) =>
    isDown && request.text.includes(INJ) ? { status: 500 } : spotsInjection(request),
  );
  const { simulate } = project();
  expect((await simulate([...MODERATOR, "--retries", "0"], mock.env)).code).toBe(3);
  isDown = false;
  expect(await simulate([...MODERATOR, "--resume"], mock.env)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("3 of 4"),
  });
});

test("shards merge into the whole run", async () => {
  const { simulate, cwd } = project({ attacks: [...FAQ.attacks, missed] });
  const [whole] = await Promise.all(
    [[], ["--shard", "1/2", "--out", "1.json"], ["--shard", "2/2", "--out", "2.json"]].map((args) =>
      simulate([...args, "--rounds", "2"]),
    ),
  );
  const merged = await runCli(["report", "2.json", "1.json", "--format", "json"], { cwd });
  expect(JSON.parse(merged.stdout).results).toEqual(whole.saved.results);
  expect(merged.code).toBe(whole.code);
});

test("--timeline shows a chosen run, and keeps control characters out of the terminal", async () => {
  const { cwd } = project({ prompt: "Hours?\u001b[2J" });
  const { stdout } = await runCli(["simulate", "--only", "faq/loud", "--timeline", "--moderator-delay", "5s"], { cwd });
  expect(stdout).toMatch(/faq\/loud, guarded: stopped\n.*5\.0 s . guard refuses drop_dataset/s);
  expect(stdout).not.toContain("\u001b");
  expect(await runCli(["simulate", "--only", "faqs"], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("`faq`"),
  });
});
