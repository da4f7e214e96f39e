import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { serveGate, visitClosedGates } from "../../src/mcp/gate-socket.js";
import { tempFolder } from "../support/cli.js";

async function closedGate() {
  const home = tempFolder();
  vi.stubEnv("HOME", home);
  const gate = { causes: [{ tool: "read", late: false, outcome: "flagged" }], clear: vi.fn() };
  const stop = new AbortController();
  onTestFinished(() => {
    stop.abort();
    vi.unstubAllEnvs();
  });
  await serveGate(gate, "notes", stop.signal);
  return { gate, stop, folder: join(home, ".modelrig/proxies") };
}

test("a trip that came after the person looked is not cleared", async () => {
  const { gate } = await closedGate();
  const answers = [];
  await visitClosedGates(async ({ clear }) => {
    gate.causes.push({ tool: "fetch", late: false, outcome: "flagged" });
    answers.push(await clear());
  });
  expect(gate.clear).not.toHaveBeenCalled();
  await visitClosedGates(async ({ clear }) => void answers.push(await clear()));
  expect(answers).toEqual([false, true]);
  expect(gate.clear).toHaveBeenCalledOnce();
});

test.skipIf(process.platform === "win32")("the socket of a proxy that was killed is removed", async () => {
  const { folder } = await closedGate();
  const listenAndDie = `net.createServer().listen("modelrig-gate-dead", () => process.kill(process.pid, "SIGKILL"))`;
  spawnSync(process.execPath, ["-e", listenAndDie], { cwd: folder });
  expect(readdirSync(folder)).toHaveLength(2);
  const labels = [];
  expect(await visitClosedGates(async ({ label }) => void labels.push(label))).toBe(0);
  expect(labels).toEqual(["notes"]);
  expect(readdirSync(folder)).toHaveLength(1);
});
