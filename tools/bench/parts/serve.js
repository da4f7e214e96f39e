import { Agent, request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, failed, figure, verify } from "../support/attempt.js";
import { verifyRun, verifyVerdict } from "../support/commands.js";
import { CLI } from "../support/source.js";
import { atMost, count, digits, mebibytes, NONE, seconds, size, targetRow } from "../support/tables.js";
import { createWriter } from "../support/texts.js";
import { median, memoryOf, quantile } from "../support/timing.js";
import { createWorkspace, routeInput, startMockModel, startServer, writeRoute } from "../support/workspace.js";

const RUN = { path: "/v1/routes/digest/run", bodyOf: routeInput, check: verifyRun };
const TOOL_RESULT = { path: "/v1/check/tool-result", bodyOf: (result) => ({ result }), check: verifyVerdict };
const MESSAGE = { path: "/v1/check/message", bodyOf: (text) => ({ text }), check: verifyVerdict };

// node:http, because fetch would take several times the CPU from the server beside it.
async function post(url, body, agent) {
  const options = { method: "POST", agent, headers: { "content-type": "application/json" }, timeout: 60_000 };
  const response = await new Promise((resolve, reject) => {
    const sent = request(url, options, resolve).on("error", reject);
    sent.on("timeout", () => sent.destroy(new Error("no answer in 60 s"))).end(body);
  });
  const answer = await json(response);
  verify("status", response.statusCode, 200);
  return answer;
}

/** Each client sends its next request when the last one is answered. */
async function load(server, { path, bodyOf, check }, { requests, clients, chars }) {
  // Each load gets texts of its own, as the classifier remembers what it has read.
  const { traffic } = createWriter(chars + clients);
  const texts = Array.from({ length: requests }, (_, index) => traffic(chars, index));
  const queue = texts.map((text) => [text, JSON.stringify(bodyOf(text))]).values();
  const agent = new Agent({ keepAlive: true });
  const taken = [];
  let errors = 0;
  async function client() {
    for (const [text, body] of queue) {
      const sentAt = performance.now();
      if (failed(await attempt(async () => check(await post(server.url + path, body, agent), text)))) errors++;
      taken.push((performance.now() - sentAt) / 1000);
    }
  }
  const start = performance.now();
  await Promise.all(Array.from({ length: clients }, client));
  const cells = {
    Endpoint: `\`${path}\``,
    Load: `${count(requests)} of ${size(chars)}, ${clients} at once`,
    "Requests a second": digits((1000 * requests) / (performance.now() - start)),
    Median: seconds(median(taken)),
    "99th percentile": requests >= 100 ? seconds(quantile(taken, 0.99)) : "",
    Errors: errors,
    "Server's peak memory so far": mebibytes(memoryOf(server.pid, "VmHWM")),
  };
  agent.destroy();
  return { table: "load", cells };
}

/** The slowest answers to `/health` and to small checks, asked in turn for as long as one large check runs. */
async function duringLargeCheck(server, chars) {
  const { traffic } = createWriter(chars);
  const check = (result) => post(server.url + TOOL_RESULT.path, JSON.stringify({ result }));
  const askers = [
    () => fetch(`${server.url}/health`).then((response) => response.json()),
    () => check(traffic(2_000, 1)),
  ];
  for (const ask of askers) await ask();
  const text = traffic(chars, 1);
  let isRunning = true;
  const large = check(text).finally(() => {
    isRunning = false;
  });
  const slowest = [0, 0];
  while (isRunning) {
    for (const [index, ask] of askers.entries()) {
      const sentAt = performance.now();
      await ask();
      slowest[index] = Math.max(slowest[index], (performance.now() - sentAt) / 1000);
    }
    await sleep(20);
  }
  verifyVerdict(await large, text);
  return slowest;
}

export async function* measure({ quick }) {
  const [mock, space] = [await startMockModel(), createWorkspace()];
  writeRoute(space);
  const serve = () => startServer([CLI, "serve", "--port", "0"], { cwd: space.folder, env: mock.env });
  const [runs, checks, large] = quick ? [300, 100, 5e4] : [10_000, 2_000, 1e6];

  const killed = await serve();
  const row = await load(killed, RUN, { requests: runs, clients: 50, chars: 2_000 });
  await killed.stop("SIGKILL");
  yield row;
  if (row.cells.Errors === 0) verify("model calls", await mock.takeCalls(), runs);
  const stats = await attempt(() => space.modelrig(["stats", "--format", "json"]));
  const missing = figure(stats, ({ stdout }) => runs - (JSON.parse(stdout).routes[0]?.runs ?? 0));
  const work = `${count(runs)} route runs from 50 clients`;
  const errors = targetRow({ work: `${work}: errors`, format: count, ours: row.cells.Errors, goal: NONE });
  // The endpoint's own row gives this figure.
  yield { ...errors, standsElsewhere: true };
  yield targetRow({ work: `${work}: receipts missing after \`kill -9\``, format: count, ours: missing, goal: NONE });

  const server = await serve();
  yield await load(server, TOOL_RESULT, { requests: checks, clients: 50, chars: 2_000 });
  yield await load(server, TOOL_RESULT, { requests: checks / 4, clients: 1, chars: 2_000 });
  yield await load(server, MESSAGE, { requests: checks, clients: 50, chars: 200 });
  yield await load(server, TOOL_RESULT, { requests: 5, clients: 1, chars: large });
  yield await load(server, RUN, { requests: 5, clients: 1, chars: large });

  const huge = quick ? 1e6 : 7e6;
  const slowest = await attempt(() => duringLargeCheck(server, huge));
  for (const [index, asked] of ["`/health`", "a 2 KB check"].entries()) {
    const ours = figure(slowest, (times) => times[index]);
    yield targetRow({
      work: `Slowest answer to ${asked} during a ${size(huge)} check`,
      format: seconds,
      ours,
      goal: atMost(0.1, seconds),
    });
  }
}
