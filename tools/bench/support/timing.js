import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { QUIET_ENV } from "./offline.js";

const COMMAND_LIMIT_SECONDS = 300;
const POLL_MS = 200;
// Bash reports milliseconds, and starts its clock after this large process has forked. GNU time adds the memory.
const TIMED = 'TIMEFORMAT="%3R %3U %3S"; { time "$@" 2>&3; } 3>&2 2>"$0"';

export const quantile = (values, at) => values.toSorted((a, b) => a - b)[Math.floor(at * values.length)];
export const median = (values) => quantile(values, 0.5);

/** This process's CPU seconds, on every thread, while the work runs. */
export async function cpuSeconds(work) {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1e6;
}

export async function repeat(rounds, work) {
  const results = [];
  for (let round = 0; round < rounds; round++) results.push(await work(round));
  return results;
}

export function medianCost(costs) {
  return Object.fromEntries(["wall", "cpu", "peakMiB"].map((key) => [key, median(costs.map((cost) => cost[key]))]));
}

/** A line of /proc/PID/status, in MiB: `VmRSS` now, or `VmHWM` at its peak. */
export function memoryOf(pid, field) {
  return Number(readProc(`${pid}/status`).match(new RegExp(`^${field}:\\s+(\\d+)`, "m"))?.[1] ?? 0) / 1024;
}

function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return "";
    throw error;
  }
}

function descendants(pid) {
  return (readProc(`${pid}/task/${pid}/children`).match(/\d+/g) ?? []).flatMap((id) => [id, ...descendants(id)]);
}

/**
 * Runs a command to its end. `wall` and `cpu` are seconds, and `cpu` and `peakMiB` cover its descendants too.
 * Output goes to files, so that no command waits for a pipe to be read.
 */
export async function measureCommand(command, { cwd, env, exitCodes = [0] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "modelrig-timing-"));
  const read = (name) => readFileSync(join(folder, name), "utf8");
  const outputs = ["stdout", "stderr"].map((name) => openSync(join(folder, name), "w"));
  const timed = ["time", "-q", "-f", "%M", "-o", join(folder, "memory"), "bash", "-c", TIMED, join(folder, "times")];
  const child = spawn("timeout", [`${COMMAND_LIMIT_SECONDS}`, ...timed, ...command.map(String)], {
    cwd,
    env: { ...QUIET_ENV, ...env },
    stdio: ["ignore", ...outputs],
  });
  // `timeout` leads a process group of its own, which Ctrl-C doesn't reach.
  const stop = () => child.kill();
  process.once("exit", stop);
  // The kernel keeps the peak of the largest process alone, so the sum over several has to be sampled.
  let treeMiB = 0;
  const poll = setInterval(() => {
    const measured = descendants(child.pid).slice(2);
    treeMiB = Math.max(
      treeMiB,
      measured.map((pid) => memoryOf(pid, "VmRSS")).reduce((a, b) => a + b, 0),
    );
  }, POLL_MS);
  try {
    const [code] = await once(child, "exit");
    if (code === 124) throw new Error(`still running after ${COMMAND_LIMIT_SECONDS} s`);
    if (!exitCodes.includes(code)) throw new Error(`exit ${code}: ${(read("stderr") || read("stdout")).slice(-220)}`);
    const [wall, user, system] = read("times").trim().split("\n").at(-1).split(" ").map(Number);
    return { wall, cpu: user + system, peakMiB: Math.max(read("memory") / 1024, treeMiB), stdout: read("stdout") };
  } finally {
    process.off("exit", stop);
    clearInterval(poll);
    outputs.forEach(closeSync);
    rmSync(folder, { recursive: true });
  }
}
