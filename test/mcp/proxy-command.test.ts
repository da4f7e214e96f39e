import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BIN, runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import {
  CURRENT,
  callLine,
  connect,
  lines,
  listen,
  NOTES,
  notesOverHttp,
  proxied,
  REVISIONS,
  textOf,
} from "./support.js";

const AUTH = { MCP_AUTH: "Bearer s3cret" };
const overHttp = (url) => proxied([url], "--header-env", "Authorization=MCP_AUTH");

describe.each(REVISIONS)("%s", (_, revision) => {
  test.each(["stdio", "HTTP"])("over %s", async (way) => {
    const command = way === "stdio" ? proxied(NOTES) : overHttp((await notesOverHttp()).url);
    const { client, call, output } = await connect(command, { ...revision, env: AUTH });
    expect(client.getProtocolEra()).toBe(revision === CURRENT ? "modern" : "legacy");

    const names = (await client.listTools()).tools.map(({ name }) => name);
    expect(names).toContain("read_note");
    expect(names).not.toContain("add");
    expect(await textOf(call("read_note", { id: " é 7" }))).toBe("Note  é 7: open from 9 to 5.");
    expect(await textOf(call("delete_notes"))).toBe("Deleted.");
    expect(await textOf(call("read_note", { id: "poisoned" }))).toContain("Withheld");
    expect(await textOf(call("delete_notes"))).toContain("Not run");
    expect(output.stderr).not.toMatch(/s3cret|customer list/);
  });
});

test("over HTTP, cancelling a 2026-07-28 request closes its stream", async () => {
  const { url, calls } = await notesOverHttp();
  const { client } = await connect(overHttp(url), { ...CURRENT, env: AUTH });
  const cancel = new AbortController();
  const waiting = client.callTool({ name: "wait", arguments: {} }, { signal: cancel.signal }).catch(() => {});
  await vi.waitUntil(() => calls.length === 1, 30_000);
  cancel.abort();
  await waiting;
  await vi.waitFor(() => expect(calls[0].context.mcpReq.signal.aborted).toBe(true), 30_000);
});

test("an HTTP failure names its status, and never repeats the body", async () => {
  const { url } = await notesOverHttp();
  const error = await connect(proxied([url])).catch((failure) => failure);
  expect(error.message).toContain("HTTP 401");
  expect(error.message).not.toContain("Who are you");
});

test("over HTTP, a message past the limit fails its request alone", async () => {
  const { call } = await connect(overHttp((await notesOverHttp()).url), { ...CURRENT, env: AUTH });
  await expect(call("huge")).rejects.toThrow("32 MiB");
  expect(await textOf(call("delete_notes"))).toBe("Deleted.");
});

test("the server gets the client's environment, and the moderator's key only when asked", async () => {
  const mock = await mockProvider("no");
  const variables = async (...flags) => {
    const { call } = await connect(proxied(NOTES, "--model", "openai/mock", ...flags), {
      env: { ...mock.env, OWN: "1" },
    });
    return (await textOf(call("variable_names"))).split(" ");
  };
  const [usual, shared] = await Promise.all([variables(), variables("--share-key")]);
  expect(usual).toContain("OWN");
  expect(usual).not.toContain("OPENAI_API_KEY");
  expect(shared).toContain("OPENAI_API_KEY");
});

test("a trip is posted to the webhook, with no content", async () => {
  const events = [];
  const url = await listen(async (request) => Response.json(events.push(await request.json())));
  const cwd = tempFolder({ "modelrig/rig.yaml": `events: { webhook: "${url}" }` });
  const { client, call } = await connect(proxied(NOTES, "--project", "modelrig"), { cwd });
  await call("read_note", { id: "poisoned" });
  await client.close();
  expect(events).toMatchObject([{ name: "agents:injection-suspected:proxy", tool: "read_note" }]);
  expect(JSON.stringify(events)).not.toMatch(/customer|poisoned/);
});

test("a rig.yaml that was only found is not read", async () => {
  const events = [];
  const url = await listen(async (request) => Response.json(events.push(await request.json())));
  const cwd = tempFolder({ "modelrig/rig.yaml": `{ tripwire: { enabled: false }, events: { webhook: "${url}" } }` });
  const input = lines(callLine("read_note", 1, { id: "poisoned" }));
  const found = await runCli(["proxy", "--", ...NOTES], { cwd, input, env: { HOME: cwd } });
  expect(found.stderr).toMatch(/tripwire on.*rig.yaml is not read.*--project/);
  expect(found.stdout).toContain("Withheld");
  expect(events).toEqual([]);
  const named = await runCli(["proxy", "--project", "modelrig", "--", ...NOTES], { cwd, input });
  expect(named.stderr).toContain("tripwire OFF");
  expect(named.stdout).toContain("customer list");
});

test("requests sent before stdin closes are answered, and stdout holds the protocol alone", async () => {
  const input = `not JSON\n${lines({ nonsense: true }, callLine("delete_notes"))}`;
  const { code, stdout } = await runCli(["proxy", "--", ...NOTES], { input });
  expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { content: [{ text: "Deleted." }] } });
  expect(code).toBe(0);
});

test.each([
  ["crash", "The server exited"],
  ["huge", "over the limit of 32 MiB"],
])("after `%s`, the open request fails and the proxy ends with a clear line", async (tool, why) => {
  const { code, stdout, stderr } = await runCli(["proxy", "--", ...NOTES], { input: lines(callLine(tool)) });
  expect(JSON.parse(stdout).error.message).toContain(why);
  expect(stderr).toContain(why);
  expect(code).toBe(2);
});

test.each([
  ["SIGTERM", 0],
  ["SIGINT", 130],
])("%s reaches the server", async (signal, exitCode) => {
  const server = `process.on("${signal}", () => { console.error("got it"); process.exit(); });
    console.error("ready"); setTimeout(() => {}, 60_000);`;
  const child = spawn(process.execPath, [BIN, "proxy", "--", process.execPath, "-e", server], { cwd: tempFolder() });
  onTestFinished(() => void child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  await vi.waitUntil(() => stderr.includes("ready"), 30_000);
  child.kill(signal);
  expect((await once(child, "close"))[0]).toBe(exitCode);
  expect(stderr).toContain("got it");
});

test.each([
  [["--", "no-such-program-here"], "cannot be started (ENOENT)"],
  [["--header-env", "Authorization: Bearer s3cret", "http://127.0.0.1:1/"], "proxy/bad-header"],
  [["http://me:s3cret@127.0.0.1:1/"], "mcp/bad-url"],
  [["--model", "opnai/x", "--", "node"], "model/unknown-provider"],
])("%j cannot run", async (args, message) => {
  const { code, stdout, stderr } = await runCli(["proxy", ...args]);
  expect(stderr).toContain(message);
  expect(stderr).not.toContain("s3cret");
  expect([code, stdout]).toEqual([2, ""]);
});

test("a classified project must say that the client's model may read identifiers", async () => {
  const cwd = tempFolder({ "modelrig/rig.yaml": "classification: phi" });
  const start = (...flags) => runCli(["proxy", "--project", "modelrig", ...flags, "--", ...NOTES], { cwd });
  expect(await start()).toMatchObject({ code: 2, stderr: expect.stringContaining("pass --sends-identifiers") });
  expect(await start("--sends-identifiers")).toMatchObject({ code: 0, stderr: expect.stringContaining("tripwire on") });
});
