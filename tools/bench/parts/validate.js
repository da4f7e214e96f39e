import { attempt, failed, figure } from "../support/attempt.js";
import { validateJob } from "../support/commands.js";
import { NODE_22, PROMPTFOO } from "../support/peers.js";
import { promptfooNode, promptfooValidateJob } from "../support/promptfoo.js";
import { costRow, count, seconds, targetRow, timesLess, withinTimes } from "../support/tables.js";
import { measureCommand, medianCost, repeat } from "../support/timing.js";

export const peers = [NODE_22, PROMPTFOO];

/** The jobs take turns, so that a slow moment hits all alike. A first round fills the disk cache and isn't counted. */
async function inTurns(rounds, jobs) {
  const costs = jobs.map(() => []);
  await repeat(rounds + 1, async () => {
    for (const [index, job] of jobs.entries()) costs[index].push(await attempt(job));
  });
  return costs.map((all) => all.find(failed) ?? medianCost(all.slice(1)));
}

export async function* measure({ quick }) {
  const routes = quick ? 100 : 1_000;
  const [oneRoute, manyRoutes] = [validateJob(1), validateJob(routes)];
  const bareNode = () => measureCommand([process.execPath, "-e", "0"]);
  const promptfoo = await attempt(promptfooValidateJob);

  const [bare, one] = await inTurns(quick ? 3 : 21, [bareNode, oneRoute]);
  const [many, oneOn22, theirs] = await inTurns(quick ? 1 : 5, [
    manyRoutes,
    () => oneRoute(promptfooNode()),
    () => figure(promptfoo, (job) => job()),
  ]);

  // The table of costs gives these figures.
  const row = (work, key, ours, name, peer, goal) => {
    const read = (cost) => figure(cost, (found) => found[key]);
    const target = targetRow({ work, format: seconds, ours: read(ours), peer: [name, read(peer)], goal });
    return { ...target, standsElsewhere: true };
  };
  for (const [key, time] of Object.entries({ wall: "wall time", cpu: "CPU" })) {
    yield row(`One route, ${time}, on Node 22`, key, oneOn22, "promptfoo", theirs, timesLess(5));
    yield row(`One route, ${time}`, key, one, "`node -e 0`", bare, withinTimes(8));
  }

  yield costRow({ Command: "`node -e 0`" }, bare);
  yield costRow({ Command: "`modelrig validate`, one route" }, one);
  yield costRow({ Command: `\`modelrig validate\`, ${count(routes)} routes` }, many);
  yield costRow({ Command: "`modelrig validate`, one route, on Node 22" }, oneOn22);
  yield costRow({ Command: "`promptfoo validate`, on Node 22" }, theirs);
}
