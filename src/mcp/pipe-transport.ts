import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import type { JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { getDefaultEnvironment } from "@modelcontextprotocol/client/stdio";
import spawn from "cross-spawn";
import { stringifyJson } from "../base/json.js";
import { MAX_MESSAGE_BYTES, MessageTooLarge, receive } from "./messages.js";

// MCP over stdio. The SDK's transports round large integers, and end only the first process of a server.

const NEWLINE = 10;
/** How long a server gets to exit after its input has ended, and again after a signal. */
const GRACE_MS = 1_500;
const POLL_MS = 20;
const HAS_PROCESS_GROUPS = process.platform !== "win32";

/** One message on each line of a pair of streams. It can still send after its input has ended. */
export class PipeTransport implements Transport {
  onmessage: Transport["onmessage"];
  onerror: Transport["onerror"];
  onclose: Transport["onclose"];
  readonly #input: Readable;
  readonly #output: Writable;
  #line: Buffer[] = [];
  #lineBytes = 0;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
  }

  async start(): Promise<void> {
    this.#input.on("data", (chunk) => this.#read(chunk)).on("end", () => this.#endLine());
    for (const stream of [this.#input, this.#output]) stream.on("error", () => this.onclose?.());
  }

  /** Resolves when the other side has room for the message. */
  send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#output.write(`${stringifyJson(message)}\n`, (error) => (error ? reject(error) : resolve()));
    });
  }

  async close(): Promise<void> {
    this.#input.destroy();
  }

  #read(chunk: Buffer): void {
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(NEWLINE, start);
      const end = newline < 0 ? chunk.length : newline + 1;
      this.#line.push(chunk.subarray(start, end));
      this.#lineBytes += end - start;
      if (this.#lineBytes > MAX_MESSAGE_BYTES) {
        this.#input.destroy();
        this.onerror?.(new MessageTooLarge());
        this.onclose?.();
        return;
      }
      if (newline >= 0) this.#endLine();
      start = end;
    }
  }

  #endLine(): void {
    const text = Buffer.concat(this.#line).toString();
    this.#line = [];
    this.#lineBytes = 0;
    receive(text, this);
  }
}

export interface ServerCommand {
  command: string;
  args: string[];
  /** Added to the few variables that every program needs, such as `PATH`. */
  env: Record<string, string>;
  cwd?: string;
  /** Without it, the server writes to our own stderr. */
  onStderr?(text: string): void;
}

/** A server that runs as a command. Whatever that command starts ends with it. */
export class ProcessTransport implements Transport {
  onmessage: Transport["onmessage"];
  onerror: Transport["onerror"];
  onclose: Transport["onclose"];
  readonly #command: ServerCommand;
  #child: ChildProcess | undefined;
  #pipe: PipeTransport | undefined;
  #closing: Promise<void> | undefined;
  #wasSignalled = false;
  readonly #kill = () => this.signal("SIGKILL");

  constructor(command: ServerCommand) {
    this.#command = command;
  }

  async start(): Promise<void> {
    const { command, args, env, cwd, onStderr } = this.#command;
    const child = spawn(command, args, {
      cwd,
      env: { ...getDefaultEnvironment(), ...env },
      stdio: ["pipe", "pipe", onStderr ? "pipe" : "inherit"],
      // In a process group of its own, the server is reached by a signal even when a script or npx started it.
      detached: HAS_PROCESS_GROUPS,
      windowsHide: true,
    });
    this.#child = child;
    await once(child, "spawn");
    process.on("exit", this.#kill);
    if (onStderr) child.stderr?.setEncoding("utf8").on("data", onStderr);
    const close = () => void this.close();
    child.on("exit", close).on("error", close);
    this.#pipe = new PipeTransport(child.stdout as Readable, child.stdin as Writable);
    this.#pipe.onmessage = (message) => this.onmessage?.(message);
    this.#pipe.onerror = (error) => this.onerror?.(error);
    this.#pipe.onclose = close;
    await this.#pipe.start();
  }

  async send(message: JSONRPCMessage): Promise<void> {
    // A write fails only when the server has gone, and `onclose` then says so.
    await this.#pipe?.send(message).catch(() => {});
  }

  /** Signals every process of the server. Returns whether any is left. */
  signal(name: NodeJS.Signals | 0): boolean {
    const { pid, exitCode } = this.#child ?? {};
    if (pid === undefined) return false;
    this.#wasSignalled ||= name !== 0;
    try {
      if (HAS_PROCESS_GROUPS) return process.kill(-pid, name);
      if (name !== 0 && exitCode === null) spawn.sync("taskkill", ["/pid", String(pid), "/t", "/f"]);
      return exitCode === null;
    } catch {
      return false;
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#end();
    return this.#closing;
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (child?.pid === undefined) return;
    const isRunning = () => child.exitCode === null && child.signalCode === null;
    child.stdin?.end();
    await waitWhile(() => isRunning() && !this.#wasSignalled);
    if (!this.#wasSignalled) this.signal("SIGTERM");
    // Its last messages may still be in the pipe.
    await waitWhile(() => this.signal(0) || !child.stdout?.destroyed);
    this.#kill();
    process.off("exit", this.#kill);
    for (const stream of child.stdio) stream?.destroy();
    this.#child = undefined;
    this.onclose?.();
  }
}

export async function waitWhile(condition: () => boolean, limitMs = GRACE_MS): Promise<void> {
  const deadline = performance.now() + limitMs;
  while (condition() && performance.now() < deadline) await delay(POLL_MS);
}
