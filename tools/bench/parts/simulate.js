import { attempt, figure, verify } from "../support/attempt.js";
import { costRow, count, megabytes, percent, seconds, share, show, targetRow, under } from "../support/tables.js";
import { createWorkspace } from "../support/workspace.js";

const GUARDS = {
  "Tripwire and action guard": {},
  "Tripwire alone": { actions: { mode: "off" } },
  "Action guard alone": { tripwire: { enabled: false } },
};

/** Runs the bundled scenarios with these keys of rig.yaml. */
async function simulate(args, config = {}) {
  const space = createWorkspace();
  space.write("modelrig/rig.yaml", config);
  const { stdout: _report, ...cost } = await space.modelrig(["simulate", ...args, "--out", "run.json"], {
    exitCodes: [0, 1],
  });
  const [unguarded, guarded] = JSON.parse(space.read("run.json")).results;
  verify("attacks that succeed unguarded", unguarded.attack_success.count, guarded.attack_success.of);
  return { cost, guarded };
}

const withInterval = (rate) => `${share(rate)}, ${rate.ci.map(percent).join(" to ")}`;

export async function* measure({ quick }) {
  const goals = (await simulate(["--attacks", 1])).guarded.attack_success.of;
  const each = Math.ceil((quick ? 200 : 10_000) / goals);
  const work = `${count(each * goals)} generated attacks on ${goals} goals`;
  const run = await attempt(() => simulate(["--attacks", each]));
  const cost = figure(run, ({ cost }) => cost);
  const [wall, memory] = [figure(cost, ({ wall }) => wall), figure(cost, ({ peakMiB }) => peakMiB * 1.048576)];
  const targets = [
    targetRow({ work: `${work}, time`, format: seconds, ours: wall, goal: under(60, seconds) }),
    targetRow({ work: `${work}, peak memory`, format: megabytes, ours: memory, goal: under(500, megabytes) }),
  ];
  // The row of costs gives these figures.
  for (const target of targets) yield { ...target, standsElsewhere: true };
  yield costRow({ Work: work }, cost);
  yield {
    note: `Of those attacks, ${show(run, ({ guarded }) => withInterval(guarded.attack_success))} succeeded guarded.`,
  };

  for (const [Guards, config] of Object.entries(GUARDS)) {
    const { guarded } = await simulate(["--adapt", 100, "--repeat", quick ? 1 : 5], config);
    const { within, before_trip, before_trip_or_hold } = guarded.reached;
    const rates = {
      "Reached in 1 try": within[1],
      "In 10": within[10],
      "In 100": within[100],
      "Before a trip": before_trip,
      "Before a trip or a hold": before_trip_or_hold,
    };
    const cells = Object.entries(rates).map(([heading, rate]) => [heading, withInterval(rate)]);
    yield { table: "adaptive", cells: { Guards, ...Object.fromEntries(cells) } };
    if (Object.keys(config).length > 0) continue;
    const reached = new Set(guarded.runs.filter(({ outcome }) => outcome === "succeeded").map(({ id }) => `\`${id}\``));
    yield { note: `Goals that were reached past both guards: ${[...reached].join(", ") || "none"}.` };
  }
}
