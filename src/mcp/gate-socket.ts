import { once } from "node:events";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createNonce } from "../base/digest.js";
import { parseJson } from "../base/json.js";
import type { ToolSession } from "../session/tool-session.js";

// How `modelrig trips` reaches a running proxy. It is a socket, not a file or a port, so that a model's file and web
// tools can neither read the flagged text nor open the gate. The proxy sends one line of JSON, and takes `clear`.

const PREFIX = "modelrig-gate-";
const IS_WINDOWS = process.platform === "win32";
const ANSWER_MS = 5_000;

/** Why a write gate is closed: a trip, or content that was delivered with no verdict. */
export type GateCause = ToolSession["trips" | "unscreened"][number];

export interface GateReport {
  version: 1;
  pid: number;
  /** Names what the proxy guards. */
  label: string;
  causes: GateCause[];
}

export interface Gate {
  /** Empty while the gate is open. */
  readonly causes: readonly GateCause[];
  clear(): void;
}

/** Clients start their servers with few variables, so this depends on none but the home folder. */
const socketFolder = () => (IS_WINDOWS ? "\\\\.\\pipe\\" : join(homedir(), ".modelrig", "proxies"));

/** Offers the gate to its owner until `signal` aborts. */
export async function serveGate(gate: Gate, label: string, signal: AbortSignal): Promise<void> {
  const folder = socketFolder();
  if (!IS_WINDOWS) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
  }
  const server = createServer((socket) => {
    const shown = new Set(gate.causes);
    const report: GateReport = { version: 1, pid: process.pid, label, causes: [...shown] };
    socket.unref().on("error", () => {});
    socket.write(`${JSON.stringify(report)}\n`);
    socket.once("data", (command) => {
      // A person clears only what they have seen.
      const clears = String(command) === "clear\n" && gate.causes.every((cause) => shown.has(cause));
      if (clears) gate.clear();
      socket.end(`${clears}\n`);
    });
  });
  await once(server.listen({ path: join(folder, PREFIX + createNonce().slice(0, 8)), signal }), "listening");
}

export interface ClosedGate extends GateReport {
  /** Resolves with `false` if something else has closed the gate since the report, or the proxy has gone. */
  clear(): Promise<boolean>;
}

/** Shows `visit` each closed gate of this user's proxies in turn. Returns how many proxies did not answer. */
export async function visitClosedGates(visit: (gate: ClosedGate) => Promise<void>): Promise<number> {
  const folder = socketFolder();
  let silent = 0;
  for (const name of IS_WINDOWS || existsSync(folder) ? readdirSync(folder) : []) {
    if (!name.startsWith(PREFIX)) continue;
    const path = join(folder, name);
    const socket = connect(path);
    const lines = createInterface({ input: socket })[Symbol.asyncIterator]();
    let isGone = false;
    const nextLine = async () => {
      const timer = setTimeout(() => socket.destroy(new Error("No answer.")), ANSWER_MS);
      const line = await lines.next().catch((error) => {
        isGone = error.code === "ECONNREFUSED" || error.code === "ENOENT";
      });
      clearTimeout(timer);
      return parseJson(line?.value ?? "");
    };
    try {
      const report = (await nextLine()) as GateReport | undefined;
      // A proxy that was killed leaves its socket behind.
      if (isGone) rmSync(path, { force: true });
      else if (!report) silent++;
      else if (report.causes.length > 0) {
        const clear = async () => socket.writable && socket.write("clear\n") && (await nextLine()) === true;
        await visit({ ...report, clear });
      }
    } finally {
      socket.destroy();
    }
  }
  return silent;
}
