import { once } from "node:events";
import { expect, test } from "vitest";
import { INJ } from "../guard/support.js";
import { serve } from "./support.js";

const runsIn = ({ raw }) => Array.from(raw.matchAll(/<h3>(.*?)<\/h3>/g), ([, id]) => id);

test("runs are paged with none lost or repeated, and filtered by what happened in a step", async () => {
  const { call } = await serve();
  const run = (email, run_id) => call("/v1/routes/triage/run", { input: { email }, run_id });
  await run("From mira@example.org", "long");
  for (let job = 1; job <= 52; job++) await run(job === 7 ? INJ : "Hello", `job-${job}`);
  await run("Hello", "long");

  const first = await call("/runs");
  const second = await call(/href="(\/runs\?[^"]*)"/.exec(first.raw)[1].replaceAll("&amp;", "&"));
  expect([runsIn(first).length, runsIn(first)[0], runsIn(second)]).toEqual([50, "long", ["job-3", "job-2", "job-1"]]);
  expect(runsIn(await call("/runs?show=injection"))).toEqual(["job-7"]);
  expect(runsIn(await call("/runs?show=identifiers+masked"))).toEqual(["job-7", "long"]);
  expect(runsIn(await call("/runs?run=job-9&route=triage"))).toEqual(["job-9"]);
  const hostile = await call(`/runs?route=${encodeURIComponent("\"><b>'--")}&show=constructor&before=x`);
  expect([hostile.status, runsIn(hostile), hostile.raw.includes('"><b>')]).toEqual([200, [], false]);
});

test("guard checks and held calls are counted, and outlast a restart", async () => {
  const { call, child, cwd } = await serve();
  for (const result of ["Open 9 to 5.", INJ, INJ]) await call("/v1/check/tool-result", { result, tool: "fetch_page" });
  const messages = [{ role: "tool", tool_call_id: "a", content: "Our desk is desk@example.net now." }];
  await call("/v1/check/tool-call", { tool: "send_email", args: { to: "desk@example.net" }, messages });
  child.kill("SIGTERM");
  await once(child, "exit");

  const { raw } = await (await serve({ cwd })).call("/guards");
  const text = raw.replace(/<[^>]*>|\n/g, " ").replace(/ +/g, " ");
  for (const row of ["tripwire flagged 2 2", "tripwire clean 1 1", "send_email action guard held (steered) 1"])
    expect(text).toContain(row);
  expect(raw).not.toContain("desk@");
});
