import { once } from "node:events";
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
  /** What was typed before a question appeared. It is no answer, so it waits for the next prompt. */
  let draft = "";
  const prompt = () => {
    if (!isOpen) return;
    lines.prompt();
    if (draft) lines.write(draft);
    draft = "";
  };
  const end = () => {
    turn?.abort();
    lines.close();
  };

  const approve: Approve = (question) => {
    draft += lines.line;
    return askToRun(lines, question);
  };

  lines.on("close", () => {
    isOpen = false;
  });
  // The terminal is in raw mode, so this Ctrl-C is a key, and the servers' processes never get it as a signal.
  lines.on("SIGINT", () => {
    if (turn) turn.abort();
    else if (lines.line === "") lines.close();
    else clearLine(lines);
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

function clearLine(lines: Interface): void {
  for (const name of ["e", "u"]) lines.write(null, { ctrl: true, name });
}

/** Only `y` or `yes` approves. The end of the input declines. */
async function askToRun(lines: Interface, { text, signal }: Parameters<Approve>[0]): Promise<boolean> {
  const highlight = coloursFor("stderr").yellow.bold;
  clearLine(lines);
  // Clearing the line draws the prompt, which the question overwrites.
  process.stderr.write(`\r${highlight("Held:")} ${text}\n`);
  const asked = new AbortController();
  // An answer is no message, so the up arrow must not bring it back as one.
  const forget = (history: string[]) => history.shift();
  lines.on("history", forget);
  try {
    const answer = await Promise.race([
      new Promise<string>((resolve) => lines.question(highlight("Run it? [y/N] "), { signal }, resolve)),
      once(lines, "close", { signal: AbortSignal.any([signal, asked.signal]) }).then(
        () => void process.stderr.write("\n"),
      ),
    ]);
    return /^y(?:es)?$/i.test(answer?.trim() ?? "");
  } finally {
    lines.off("history", forget);
    asked.abort();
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
