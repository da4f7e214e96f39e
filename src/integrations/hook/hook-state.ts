import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { DAY_MS } from "../../base/clock.js";
import { digest } from "../../base/digest.js";
import { openJournal, readJournal } from "../../files/journal.js";
import { writing } from "../../files/write-file.js";
import type { Heard } from "../../session/origin.js";
import { Provenance } from "../../session/provenance.js";
import type { ContextState } from "../../session/tool-session.js";

// Each hook is a new process, and several may run at once. So a conversation's state is a journal that they only
// append to.

const FORMAT = { format: "modelrig-hook", version: 1 };
const FILE = "journal.jsonl";
const KEPT_MS = 7 * DAY_MS;
const LONGEST_CHECK_MS = 90_000;
const POLL_MS = 20;

/** `withheld`: the result was flagged and replaced. `flagged`: the model got it all the same. */
export type CheckStatus = "clean" | "withheld" | "unscreened" | "flagged";

export type Entry =
  | { kind: "start"; root: string }
  | { kind: "prompt" }
  | { kind: "heard"; heard: Heard }
  | { kind: "approved"; call: string }
  /** The person was asked whether this call may pass a gate that an unscreened result closed. If it ran, they agreed. */
  | { kind: "asked" | "ran"; callId: string }
  /** A check began. If its process ends with no `checked`, the model got a result that nobody judged. */
  | { kind: "checking"; pid: number; at: number }
  | { kind: "checked"; pid: number; status: CheckStatus };

export interface Remembered {
  root: string;
  provenance: Provenance;
  context: ContextState;
}

/** One conversation's state, in a folder that only its owner can read. */
export class HookState {
  readonly #file: string;

  constructor(stateDir: string, sessionId: string, opening: () => Entry[]) {
    const folder = join(stateDir, digest(sessionId));
    this.#file = join(folder, FILE);
    if (existsSync(folder)) return;
    writing(folder, () => {
      mkdirSync(stateDir, { recursive: true, mode: 0o700 });
      removeExpired(stateDir);
      // Made whole and then renamed, since two processes may both be first.
      const draft = mkdtempSync(`${folder}-`);
      append(join(draft, FILE), opening());
      try {
        renameSync(draft, folder);
      } catch (error) {
        rmSync(draft, { recursive: true });
        if (!existsSync(folder)) throw error;
      }
    });
  }

  add(...entries: Entry[]): void {
    append(this.#file, entries);
  }

  /** With `waits`, checks that other processes are still making are awaited first. */
  async read(waits: boolean): Promise<Remembered> {
    for (;;) {
      const { checking, clearedAt, ...state } = this.#replay();
      const isRunning = ([pid, { at }]: [number, { at: number }]) => Date.now() - at < LONGEST_CHECK_MS && isAlive(pid);
      const checks = [...checking];
      const running = checks.filter(isRunning);
      if (running.length === 0 || !waits) {
        const wasAbandoned = checks.some((check) => !running.includes(check) && check[1].line > clearedAt);
        return wasAbandoned && state.context === "clean" ? { ...state, context: "unscreened" } : state;
      }
      while (running.some(isRunning)) await delay(POLL_MS);
    }
  }

  #replay() {
    const provenance = new Provenance();
    const checking = new Map<number, { at: number; line: number }>();
    const askedAt = new Map<string, number>();
    let root = "";
    let isFlagged = false;
    let isTurnStopped = false;
    // Lines of the journal. A person's yes covers only what came before their question.
    let [unscreenedAt, clearedAt] = [0, 0];
    for (const { entry, line } of readJournal(this.#file, FORMAT) as Iterable<{ entry: Entry; line: number }>) {
      if (entry.kind === "start") root = entry.root;
      else if (entry.kind === "prompt") isTurnStopped = false;
      else if (entry.kind === "heard") provenance.add(entry.heard);
      else if (entry.kind === "approved") provenance.approved.add(entry.call);
      else if (entry.kind === "asked") askedAt.set(entry.callId, line);
      else if (entry.kind === "ran") clearedAt = Math.max(clearedAt, askedAt.get(entry.callId) ?? 0);
      else if (entry.kind === "checking") checking.set(entry.pid, { at: entry.at, line });
      else if (entry.kind === "checked") {
        checking.delete(entry.pid);
        // The model never saw a withheld result, so that stops only its own turn.
        isTurnStopped ||= entry.status === "withheld";
        isFlagged ||= entry.status === "flagged";
        if (entry.status === "unscreened") unscreenedAt = line;
      }
    }
    // A journal that has lost its beginning may have lost a trip too.
    const isUnscreened = unscreenedAt > clearedAt || root === "";
    const context: ContextState = isFlagged || isTurnStopped ? "flagged" : isUnscreened ? "unscreened" : "clean";
    return { root, provenance, context, checking, clearedAt };
  }
}

function append(file: string, entries: readonly Entry[]): void {
  const journal = openJournal(file, FORMAT);
  try {
    for (const entry of entries) journal.append(entry);
  } finally {
    journal.close();
  }
}

function isAlive(pid: number): boolean {
  try {
    return pid !== process.pid && process.kill(pid, 0);
  } catch {
    return false;
  }
}

function removeExpired(stateDir: string): void {
  for (const name of readdirSync(stateDir).filter((each) => /^[\da-f]{32}(?:-|$)/.test(each))) {
    const changedAt = statSync(join(stateDir, name, FILE), { throwIfNoEntry: false })?.mtimeMs;
    if (changedAt !== undefined && Date.now() - changedAt > KEPT_MS)
      rmSync(join(stateDir, name), { recursive: true, force: true });
  }
}
