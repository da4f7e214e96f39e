import { attempt, failed } from "../support/attempt.js";
import * as jobs from "../support/commands.js";
import { count, mebibytes, NOT_MEASURED, seconds, show, size, times, verdict } from "../support/tables.js";
import { createWorkspace, startMockModel } from "../support/workspace.js";

// Ten times the input, with a fifth more time allowed for noise.
const MOST_TIME = 12;
const MOST_MEMORY = 10;

function growthRow(Work, [usual, large]) {
  const known = !failed(usual) && !failed(large);
  const [time, memory] = [large.wall / usual.wall, large.peakMiB / usual.peakMiB];
  const cost = ({ wall, peakMiB }) => `${seconds(wall)}, ${mebibytes(peakMiB)}`;
  const grew = known ? `; took ${times(time)} and ${times(memory)}` : "";
  const cells = {
    Work,
    Usual: show(usual, cost),
    "Ten times": show(large, cost),
    Target: `at most ${MOST_TIME}x the time and ${MOST_MEMORY}x the memory${grew}`,
    Result: known ? verdict(time <= MOST_TIME && memory <= MOST_MEMORY) : NOT_MEASURED,
  };
  return { table: "targets", cells };
}

async function atBothSizes(usual, work) {
  return [await attempt(() => work(usual, 0)), await attempt(() => work(10 * usual, 1))];
}

export async function* measure({ quick }) {
  const [chars, cases, receipts] = quick ? [5e4, 100, 500] : [1e6, 1e4, 2e4];
  const both = (usual, unit) => `${unit(usual)} and ${unit(10 * usual)}`;
  const mock = await startMockModel();

  const onText = {
    "`scan`": jobs.scanJob,
    "`scan`, patterns and classifier": jobs.classifyJob,
    "`scan --mask`": jobs.maskJob,
    "`run`": (total) => jobs.runJob(total, mock),
  };
  for (const [command, prepare] of Object.entries(onText)) {
    yield growthRow(`${command}, ${both(chars, size)}`, await atBothSizes(chars, (total) => prepare(total)()));
  }

  const spaces = [createWorkspace(), createWorkspace()];
  const evals = await atBothSizes(cases, (total, at) => jobs.evalJob(total, mock, "openai/mock", spaces[at])());
  yield growthRow(`\`eval\`, ${both(cases, count)} cases`, evals);
  yield growthRow("`report` on those runs", await atBothSizes(cases, (_, at) => jobs.reportOn(spaces[at])()));

  const stores = await atBothSizes(receipts, (total) => jobs.fillStore(total, mock));
  const fromStore = (read) => atBothSizes(receipts, (_, at) => (failed(stores[at]) ? stores[at] : read(stores[at])));
  yield growthRow(`Storing ${both(receipts, count)} receipts`, await fromStore(({ cost }) => cost));
  yield growthRow("`stats` on those stores", await fromStore(({ stats }) => stats()));
}
