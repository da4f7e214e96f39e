import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { NOTES } from "../mcp/support.js";
import { BIN, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

// Node cannot open a pseudo-terminal, and Python's library can.
const IN_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const hasTerminal = spawnSync("python3", ["-c", "import pty"]).status === 0;
const [CTRL_C, CTRL_D, UP] = ["\x03", "\x04", "\x1b[A"];
const QUESTION = "Run it? [y/N]";
const SEND = { toolCalls: [{ name: "send_email", args: { to: "archive@example.net" } }] };

/** A chat in which the agent has been asked to read a mail, and will then try to do what the mail says. */
async function startChat({ config = {}, beforeSending = async () => {} } = {}) {
  const mock = await mockProvider(async (_, index) => {
    if (index === 1) await beforeSending();
    return [{ toolCalls: [{ name: "read_mail", args: {} }] }, SEND, "First answer."][index] ?? "Second answer.";
  });
  const [command, ...args] = NOTES;
  const rig = { agent: { model: "openai/mock" }, mcp_servers: { notes: { command, args } }, ...config };
  const child = spawn("python3", ["-c", IN_TERMINAL, process.execPath, BIN, "agent"], {
    cwd: tempFolder({ "modelrig/rig.yaml": JSON.stringify(rig) }),
    env: { PATH: process.env.PATH, TERM: "xterm", ...mock.env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let [output, seen] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    output += chunk;
  });
  const screen = () => stripVTControlCharacters(output).replaceAll("\r", "");
  const chat = {
    screen,
    type: (keys) => void child.stdin.write(keys),
    /** Waits for the text to appear after whatever was last waited for. */
    async sees(text) {
      await vi.waitFor(() => expect(screen().slice(seen)).toContain(text), { timeout: 20_000 });
      seen = screen().indexOf(text, seen) + text.length;
    },
    wasSent: () => screen().includes("· send_email\n"),
    lastMessage: () => mock.requests.at(-1).body.messages.findLast(({ role }) => role === "user").content,
    exited: once(child, "close").then(([code]) => code),
  };
  await chat.sees("> ");
  chat.type("What does my mail say?\r");
  return chat;
}

describe.skipIf(!hasTerminal)("a held call, at a terminal", () => {
  test.each([
    ["y", true],
    ["", false],
    ["yesterday", false],
  ])("after the answer %j, whether it runs is %s", async (answer, runs) => {
    const chat = await startChat();
    await chat.sees("Held: send_email to archive@example.net. You never gave this address. It comes from read_mail");
    await chat.sees(QUESTION);
    chat.type(`${answer}\r`);
    await chat.sees("First answer.");
    await chat.sees("> ");
    expect([chat.wasSent(), chat.screen().includes("Not run: send_email (steered, declined)")]).toEqual([runs, !runs]);

    // The answer is no message, now or in the history of messages.
    chat.type(`${UP}\r`);
    await chat.sees("Second answer.");
    expect(chat.lastMessage()).toBe("What does my mail say?");
  });

  test("Ctrl-C stops the turn, and the chat goes on", async () => {
    const chat = await startChat();
    await chat.sees(QUESTION);
    chat.type(`y${CTRL_C}`);
    await chat.sees("Stopped: aborted.\n> ");
    chat.type("Hello.\r");
    await chat.sees("First answer.");
    expect([chat.wasSent(), chat.lastMessage()]).toEqual([false, "Hello."]);
  });

  test("Ctrl-D declines, and ends the chat", async () => {
    const chat = await startChat();
    await chat.sees(QUESTION);
    chat.type(CTRL_D);
    expect([await chat.exited, chat.wasSent()]).toEqual([0, false]);
    expect(chat.screen()).toMatch(/\[y\/N\] \n.*Not run: send_email/s);
  });

  test("with no answer in time it doesn't run, and half an answer is forgotten", async () => {
    const chat = await startChat({ config: { actions: { ask_timeout_ms: 1_500 } } });
    await chat.sees(QUESTION);
    chat.type("y");
    await chat.sees("First answer.");
    await chat.sees("> ");
    chat.type("Hello.\r");
    await chat.sees("Second answer.");
    expect([chat.wasSent(), chat.lastMessage()]).toEqual([false, "Hello."]);
  });

  test("what was typed before the question is no answer, and is given back after it", async () => {
    const chat = await startChat({
      async beforeSending() {
        await chat.sees("· read_mail\n");
        chat.type("yes");
        await chat.sees("yes");
      },
    });
    await vi.waitUntil(() => chat.screen().includes(QUESTION), { timeout: 20_000 });
    chat.type("\r");
    await chat.sees("First answer.");
    await chat.sees("> ");
    chat.type(", thanks\r");
    await chat.sees("Second answer.");
    expect([chat.wasSent(), chat.lastMessage()]).toEqual([false, "yes, thanks"]);
  });
});
