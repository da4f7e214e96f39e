import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { HttpTransport } from "../../src/mcp/http-transport.js";
import { BIN, runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { LARGE_ID, rawAnswer } from "./raw-server.js";
import { callLine, lines, listen, RAW_SERVERS } from "./support.js";

describe.each(RAW_SERVERS)("over %s", (_, start) => {
  async function throughProxy(...messages) {
    const { url, command, args } = await start();
    const server = url ? [url] : ["--", command, ...args];
    return (await runCli(["proxy", ...server], { input: lines(...messages) })).stdout;
  }

  test("large integers keep their digits through the proxy, both ways", async () => {
    const id = BigInt(LARGE_ID);
    const stdout = await throughProxy(
      { id: 1, method: "tools/list" },
      callLine("find", 2),
      callLine("remove", id, { id }),
    );
    expect(stdout).toContain(`"maximum":9223372036854775807`);
    expect(stdout).toContain(`"structuredContent":{"id":${LARGE_ID}}`);
    expect(stdout).toContain(`"id":${LARGE_ID},"result":{"content":[{"type":"text","text":"Removed ${LARGE_ID}."`);
  });

  test("large integers keep their digits through the agent, both ways", async () => {
    const calls = (name, args) => ({ toolCalls: [{ name, args }] });
    const mock = await mockProvider([calls("find", {}), calls("remove", { id: BigInt(LARGE_ID) }), "Done."]);
    const cwd = tempFolder({ "modelrig/rig.yaml": JSON.stringify({ mcp_servers: { raw: await start() } }) });
    const task = `Remove row ${LARGE_ID}.`;
    expect(await runCli(["agent", "--agent", "openai/mock", "--task", task], { cwd, env: mock.env })).toMatchObject({
      code: 0,
      stderr: "",
    });
    expect(mock.requests[1].raw.split(LARGE_ID)).toHaveLength(mock.requests[0].raw.split(LARGE_ID).length + 1);
    expect(mock.requests[2].raw).toContain(`Removed ${LARGE_ID}.`);
  });

  test("an answer that breaks the specification is put right, or becomes an error", async () => {
    const repaired = ["null_error", "extra_field", "string_id", "no_version", "batch"];
    const broken = ["null_result", "text_result", "bad_meta", "nothing", "not_json", "not_json_id_last"];
    const stdout = await throughProxy(...[...repaired, ...broken, "text_error"].map((name, id) => callLine(name, id)));
    const answers = stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(answers.sort((a, b) => a.id - b.id)).toEqual(
      [
        ...repaired.map(() => ({ result: { content: [{ type: "text", text: "ok" }] } })),
        ...broken.map(() => ({ error: { code: -32603, message: expect.stringContaining("not valid MCP") } })),
        { error: { code: -32603, message: "No such row." } },
      ].map((answer, id) => ({ jsonrpc: "2.0", id, ...answer })),
    );
  });
});

test("an HTTP reply with no answer in it fails its request at once", async () => {
  const replies = [
    new Response(null, { status: 202 }),
    new Response("<p>Sign in</p>"),
    Response.json({ id: 7, result: {} }),
  ];
  const url = await listen(() => replies.pop());
  const { stdout } = await runCli(["proxy", url], {
    input: lines(callLine("a", 1), callLine("a", 2), callLine("a", 3)),
  });
  expect(stdout.match(/ended its reply with no answer/g)).toHaveLength(3);
});

async function opened(url) {
  const transport = new HttpTransport({ url, headers: {} });
  const got = [];
  transport.onmessage = (message) => got.push(message);
  await transport.start();
  onTestFinished(() => transport.close());
  return { got, send: (message) => transport.send({ jsonrpc: "2.0", ...message }) };
}

test("an expired HTTP session is renewed once, and each call runs once", async () => {
  const server = { session: "", handshakes: 0, calls: 0 };
  const url = await listen(async (request) => {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const text = await request.text();
    if (text.includes('"initialize"')) server.session = `s${++server.handshakes}`;
    else if (request.headers.get("mcp-session-id") !== server.session) return new Response(null, { status: 404 });
    if (text.includes("tools/call")) server.calls++;
    const json = rawAnswer(text);
    const headers = { "content-type": "application/json", "mcp-session-id": server.session };
    return new Response(json, { status: json ? 200 : 202, headers });
  });
  const { got, send } = await opened(url);
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  await send({ id: 0, method: "initialize", params });
  server.session = "forgotten";
  await Promise.all([send(callLine("find", 1)), send(callLine("find", 2))]);
  await vi.waitFor(() => expect(got.map(({ id }) => id).sort()).toEqual([0, 1, 2]), 30_000);
  expect(server).toMatchObject({ handshakes: 2, calls: 2 });
});

test("a stream that the server ends early is resumed from its last event", async () => {
  const url = await listen((request) => {
    const isResumed = request.headers.get("last-event-id") === "e1";
    const events = isResumed ? `data: {"jsonrpc":"2.0","id":1,"result":{}}\n\n` : "retry: 1\nid: e1\ndata:\n\n";
    return new Response(events, { headers: { "content-type": "text/event-stream" } });
  });
  const { got, send } = await opened(url);
  await send(callLine("slow"));
  await vi.waitFor(() => expect(got).toEqual([{ jsonrpc: "2.0", id: 1, result: {} }]), 30_000);
});

test("SIGTERM ends a proxy whose client has stopped reading", async () => {
  const server = `const params = { level: "info", data: "tide ".repeat(4_000) };
    for (let n = 0; n < 100; n++) console.log(JSON.stringify({ method: "notifications/message", params }));
    process.stdin.resume();`;
  const proxy = spawn(process.execPath, [BIN, "proxy", "--", process.execPath, "-e", server], { cwd: tempFolder() });
  onTestFinished(() => void proxy.kill("SIGKILL"));
  await once(proxy.stdout, "readable");
  await vi.waitUntil(() => proxy.stdout.readableLength >= proxy.stdout.readableHighWaterMark, 30_000);
  await delay(1_000);
  proxy.kill("SIGTERM");
  expect(await once(proxy, "exit")).toEqual([0, null]);
});

test.skipIf(process.platform === "win32").each([
  ["stdin closes", (proxy) => proxy.stdin.end()],
  ["SIGTERM", (proxy) => proxy.kill("SIGTERM")],
])("after %s, a server that a script started ends too, though it ignores both", async (_, stop) => {
  const cwd = tempFolder({
    "start.sh": `"${process.execPath}" server.cjs\necho done >&2\n`,
    "server.cjs": `process.on("SIGTERM", () => {}); console.error("ready"); setTimeout(() => {}, 120_000);`,
  });
  const proxy = spawn(process.execPath, [BIN, "proxy", "--", "sh", "start.sh"], {
    cwd,
    env: { ...process.env, HOME: cwd },
  });
  onTestFinished(() => void proxy.kill("SIGKILL"));
  let stderr = "";
  proxy.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  await vi.waitUntil(() => stderr.includes("ready"), 30_000);
  stop(proxy);
  // The server shares the proxy's stderr, so `close` comes only when both have ended.
  expect(await once(proxy, "close")).toEqual([0, null]);
});
