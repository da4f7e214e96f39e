import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import undiciTimers from "undici/lib/util/timers.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProxy, httpFetch } from "../../src/base/http.js";
import { createSidecar } from "../../src/detect/sidecar.js";
import { braveSearch } from "../../src/run/brave-search.js";

const CAP = { maxBytes: 1024, env: {} };

async function listen(handler?) {
  const server = createServer({ keepAliveTimeout: 60_000 }, handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { server, port: server.address().port, url: `http://127.0.0.1:${server.address().port}` };
}

/** Moves the clock of undici's own timeouts, which start on their first tick. */
function passTime(ms) {
  for (const step of [1_000, ms]) undiciTimers.tick(step);
}

/** Answers the first request on each socket, and closes the socket on the second, as an idle timeout does in a race. */
async function closingIdleSockets(close) {
  const served = new WeakSet();
  const seen = { answered: 0, closed: 0 };
  const { url } = await listen(({ socket }, response) => {
    const isIdle = served.has(socket);
    served.add(socket);
    seen[isIdle ? "closed" : "answered"]++;
    if (isIdle) socket[close]();
    else response.end("ok");
  });
  return { url, seen };
}

test.each(["destroy", "resetAndDestroy", "end"])(
  "every stale socket (%s) costs one try, and no call",
  async (close) => {
    const { url, seen } = await closingIdleSockets(close);
    const post = async () => (await httpFetch(url, { method: "POST", body: "x" }, CAP)).text();
    await Promise.all(Array.from({ length: 12 }, post));
    await new Promise(setImmediate);
    for (let call = 0; call < 12; call++) expect(await post()).toBe("ok");
    expect(seen.closed).toBeGreaterThan(0);
  },
);

test("a request that must not arrive twice never meets a used socket, and isn't repeated when dropped", async () => {
  const { url, seen } = await closingIdleSockets("destroy");
  for (const sendOnce of [false, true, true]) await httpFetch(url, { method: "POST" }, { ...CAP, sendOnce });
  expect(seen).toEqual({ answered: 3, closed: 0 });

  const drop = vi.fn(({ socket }) => socket.destroy());
  const dropping = await listen(drop);
  await expect(httpFetch(dropping.url, {}, { ...CAP, sendOnce: true })).rejects.toMatchObject({ reason: "network" });
  expect(drop).toHaveBeenCalledOnce();
});

test("a slow answer isn't cut off after five minutes", async () => {
  const { server, url } = await listen();
  const reply = httpFetch(url, {}, CAP);
  const [, response] = await once(server, "request");
  passTime(600_000);
  response.end("late");
  expect(await (await reply).text()).toBe("late");
});

test("the cap holds for a body, and for each event of a stream", async () => {
  const { server, url } = await listen();
  const large = httpFetch(url, {}, CAP);
  (await once(server, "request"))[1].end("x".repeat(1025));
  await expect(large).rejects.toMatchObject({ reason: "too-large" });

  const stream = httpFetch(url, {}, CAP);
  const [, response] = await once(server, "request");
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  const reader = (await stream).body.getReader();
  for (let event = 0; event < 3; event++) {
    response.write(`data: ${"x".repeat(900)}\n\n`);
    expect((await reader.read()).value).toHaveLength(908);
  }
  response.write("x".repeat(1025));
  await expect(reader.read()).rejects.toMatchObject({ reason: "too-large" });
});

test("cancelling a quiet stream closes its socket", async () => {
  const { server, url } = await listen();
  const stream = httpFetch(url, {}, CAP);
  const [, response] = await once(server, "request");
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  await Promise.all([(await stream).body.cancel(), once(response, "close")]);
  expect(response.socket?.destroyed ?? true).toBe(true);
});

test("a user and password in the URL go as a header", async () => {
  const { port } = await listen(({ headers }, response) => response.end(headers.authorization));
  expect(await (await httpFetch(`http://a:b%40c@127.0.0.1:${port}`, {}, CAP)).text()).toBe(`Basic ${btoa("a:b@c")}`);
});

test.each([
  ["", true],
  ["other.invalid", true],
  ["dels.invalid", true],
  ["models.invalid:8443", true],
  ["models.invalid:443", false],
  ["models.invalid", false],
  ["a.invalid, .invalid", false],
  ["*", false],
])("with NO_PROXY=%s the proxy is used: %s", (NO_PROXY, isProxied) => {
  const env = { HTTPS_PROXY: "proxy.invalid:3128", NO_PROXY };
  expect(findProxy(new URL("https://models.invalid"), env)).toBe(isProxied ? "http://proxy.invalid:3128" : undefined);
  expect(findProxy(new URL("https://localhost"), env)).toBeUndefined();
});

test("the search and the sidecar go through the proxy", async () => {
  const upstream = await listen((_request, response) => response.end('{"type":"search","spans":[]}'));
  const proxy = await listen();
  const tunnels = [];
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(upstream.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  vi.stubEnv("http_proxy", proxy.url).stubEnv("no_proxy", "none.invalid").stubEnv("BRAVE_API_KEY", "dummy");
  onTestFinished(() => void vi.unstubAllEnvs());
  await braveSearch({ provider: "brave", base_url: "http://search.invalid" })("ferries", undefined);
  const sidecar = createSidecar({ digest: "d", endpoint: "http://sidecar.invalid", timeoutMs: 30_000 });
  await sidecar.scan("text", { source: "user_input", tier: "semi" });
  expect(tunnels).toEqual(["search.invalid:80", "sidecar.invalid:80"]);
});

test("an abort doesn't wait for a silent proxy, and its tunnel is closed", async () => {
  const proxy = await listen();
  const stop = new AbortController();
  const call = httpFetch("http://models.invalid", { signal: stop.signal }, { ...CAP, env: { HTTP_PROXY: proxy.url } });
  const [, socket] = await once(proxy.server, "connect");
  stop.abort("interrupted");
  await expect(call).rejects.toBe("interrupted");
  const closed = once(socket.resume(), "end");
  passTime(11_000);
  await closed;
  socket.destroy();
});
