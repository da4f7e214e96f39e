import { createInterface, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import type { Approve } from "../../session/question.js";
import { coloursFor } from "../output.js";

export interface ChatOptions {
  /** Runs one turn, and shows it. Only a person at a terminal can approve a held call. */
  takeTurn(message: string, signal: AbortSignal, approve?: Approve): Promise<void>;
  startAgain(): void;
  /** Ends the chat, and the turn under way. */
  stop: AbortSignal;
}

/** Takes each line of stdin as a message. In a terminal, Ctrl-C stops the turn, clears the line, or ends the chat. */
export async function chat({ takeTurn, startAgain, stop }: ChatOptions): Promise<void> {
  const isTerminal = process.stdin.isTTY === true;
  const chalk = coloursFor("stderr");
  // Piped lines are messages, whatever they start with.
  const commands = new Map(isTerminal ? Object.entries({ "/new": startAgain, "/exit": () => lines.close() }) : []);
  const lines = createInterface({
    input: process.stdin,
    output: isTerminal ? process.stderr : undefined,
    prompt: chalk.cyan.bold("> "),
    crlfDelay: Infinity,
  });
  const messages = messagesFrom(lines, isTerminal);
  let isOpen = true;
  let turn: AbortController | undefined;
  const prompt = () => isOpen && lines.prompt();
  const clearLine = () => {
    for (const name of ["e", "u"]) lines.write(null, { ctrl: true, name });
  };
  const end = () => {
    turn?.abort();
    lines.close();
  };

  const approve: Approve = ({ text, signal }) =>
    new Promise((resolve) => {
      // What was typed before the question appeared is no answer to it.
      clearLine();
      process.stderr.write(`${chalk.yellow.bold("Held:")} ${text}\n`);
      const decline = () => resolve(false);
      lines.once("close", decline);
      lines.question(chalk.yellow.bold("Run it? [y/N] "), { signal }, (answer) => {
        lines.off("close", decline);
        resolve(/^y(?:es)?$/i.test(answer.trim()));
      });
    });

  lines.on("close", () => {
    isOpen = false;
  });
  // The terminal is in raw mode, so this Ctrl-C is a key, and the servers' processes never get it as a signal.
  lines.on("SIGINT", () => {
    if (turn) turn.abort();
    else if (lines.line === "") lines.close();
    else clearLine();
  });
  stop.addEventListener("abort", end);

  try {
    if (stop.aborted) return;
    prompt();
    for await (const line of messages) {
      if (stop.aborted) break;
      const message = line.trim();
      const command = commands.get(message);
      if (command) command();
      else if (message) {
        turn = new AbortController();
        await takeTurn(message, turn.signal, isTerminal && process.stderr.isTTY ? approve : undefined);
        turn = undefined;
      }
      prompt();
    }
  } finally {
    lines.close();
    if (isTerminal) process.stderr.write("\n");
  }
}

/** Each line is a message, except that lines pasted into a terminal wait for Enter, and go as one. */
function messagesFrom(lines: Interface, isTerminal: boolean): AsyncIterable<string> {
  const messages = new PassThrough({ objectMode: true });
  let isPasting = false;
  let held: string[] = [];
  const markPastes = (on: boolean) =>
    isTerminal && process.stderr.isTTY && process.stderr.write(on ? "\x1b[?2004h" : "\x1b[?2004l");

  markPastes(true);
  process.stdin.on("keypress", (_: string, { name }: Key) => {
    if (name === "paste-start" || name === "paste-end") isPasting = name === "paste-start";
  });
  lines.on("line", (line) => {
    held.push(line);
    if (isPasting) return;
    messages.write(held.join("\n"));
    held = [];
  });
  lines.on("SIGINT", () => {
    held = [];
  });
  lines.on("close", () => {
    markPastes(false);
    messages.end();
  });
  return messages;
}
