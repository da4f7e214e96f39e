import { once } from "node:events";
import { createServer } from "node:http";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { createModels } from "../../src/models/create-models.js";
import { PROFILE_NAMES, PROFILES, PROVIDER_NAMES } from "../../src/models/providers.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { ask } from "./requests.js";

test.each([
  ["gpt-4o", /Write provider\/model/],
  ["openai/", /Write provider\/model/],
  ["opnai/gpt-4o", /did you mean `openai`/],
  ["constructor/x", /Unknown provider/],
  ["odd/x", /unknown profile `vlm`.*`vllm`/],
  ["bare/x", /Set BARE_BASE_URL/],
  ["schemeless/x", /Set providers\.schemeless\.base_url to a URL/],
])("%s is refused before any call", (id, message) => {
  const providers = { odd: { profile: "vlm" }, bare: {}, schemeless: { base_url: "localhost:8000" } };
  expect(() => createModels({ providers, env: {} })(id)).toThrow(message);
});

test.each(PROVIDER_NAMES.filter((name) => !PROFILES[name].platform))(
  "a variable moves %s, and a model that no table knows works there",
  async (provider) => {
    const mock = await mockProvider("ok", { key: null });
    const env = { [`${provider.toUpperCase()}_BASE_URL`]: `${mock.url}/v1/` };
    const reply = await createModels({ env })(`${provider}/org/new-model:7b`).complete(ask());
    expect(reply).toMatchObject({ text: "ok", usage: { costUsd: 0 } });
    const path = provider === "anthropic" ? "/v1/messages" : "/v1/chat/completions";
    expect(mock.requests).toMatchObject([{ path, body: { model: "org/new-model:7b" } }]);
  },
);

test.each(["anthropic", "openai"])("%s names the variable of a missing, wrong or broken key", async (provider) => {
  const mock = await mockProvider("ok");
  const variable = `${provider.toUpperCase()}_API_KEY`;
  const call = (key) => createModels({ env: { ...mock.env, [variable]: key } })(`${provider}/x`).complete(ask());
  for (const key of ["", "wrong", "two\nlines"]) {
    await expect(call(key)).rejects.toMatchObject({ fault: "auth", message: expect.stringContaining(variable) });
  }
  expect((await call(`${MOCK_KEY}\r\n`)).text).toBe("ok");
});

test.each(PROFILE_NAMES)("an endpoint with the profile %s gets no vendor's credentials", async (profile) => {
  const mock = await mockProvider("ok", { key: null });
  vi.stubEnv("ANTHROPIC_AUTH_TOKEN", "secret");
  vi.stubEnv("ANTHROPIC_CUSTOM_HEADERS", "x-gateway-key: secret\nauthorization: secret");
  vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: secret").stubEnv("OPENAI_ORG_ID", "secret");
  for (const name of PROFILES[profile].keyVariables ?? []) vi.stubEnv(name, "secret");
  onTestFinished(() => void vi.unstubAllEnvs());
  const env = Object.fromEntries((PROFILES[profile].keyVariables ?? []).map((name) => [name, "secret"]));
  await createModels({ providers: { mine: { profile, base_url: mock.url, region: "r", project: "p" } }, env })(
    "mine/x",
  ).complete(ask());
  expect(JSON.stringify(mock.requests[0].headers)).not.toContain("secret");
});

test("rig.yaml sets an endpoint's URL, query, key, delivery and prices, and a stray variable cannot move it", async () => {
  const mock = await mockProvider({ text: "ok", inputTokens: 1_000, outputTokens: 100 });
  const app = {
    base_url: `${mock.url}/deployments/a?api-version=1`,
    api_key_env: "MY_KEY",
    untrusted_block: "tool_result",
    prices: { x: { input: 2, output: 10 } },
  } as const;
  const model = createModels({ providers: { app }, env: { MY_KEY: MOCK_KEY, APP_BASE_URL: `${mock.url}/other` } })(
    "app/x",
  );
  expect((await model.complete(ask())).usage.costUsd).toBeCloseTo(0.003, 9);
  expect(model.untrustedBlock).toBe("tool_result");
  expect(mock.requests[0].path).toBe("/deployments/a/chat/completions?api-version=1");
});

/** A proxy that leads every tunnel to the mock, so that a remote endpoint can be played with no network. */
async function behindProxy(status = 200) {
  const mock = await mockProvider("ok");
  const tunnels = [];
  const proxy = createServer().on("connect", ({ url }, socket) => {
    tunnels.push(url);
    socket.on("error", () => {}).write(`HTTP/1.1 ${status} Status\r\n\r\n`);
    if (status !== 200) return void socket.end();
    const upstream = connect(Number(new URL(mock.url).port), "127.0.0.1").on("error", () => {});
    socket.pipe(upstream).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const env = {
    ...mock.env,
    ANTHROPIC_BASE_URL: "http://models.invalid",
    OPENAI_BASE_URL: "http://models.invalid/v1",
    HTTP_PROXY: `http://127.0.0.1:${proxy.address().port}`,
  };
  return { env, tunnels };
}

test.each(["anthropic/x", "openai/x"])("%s goes through the proxy, and keeps its tunnel open", async (id) => {
  const { env, tunnels } = await behindProxy();
  const model = createModels({ env })(id);
  await model.complete(ask());
  // undici frees a connection one turn after its reply.
  await new Promise(setImmediate);
  expect(await model.complete(ask())).toMatchObject({ text: "ok", usage: { costUsd: null } });
  expect(tunnels).toEqual(["models.invalid:80"]);
});

test("a proxy's refusal isn't blamed on the key", async () => {
  const { env } = await behindProxy(403);
  await expect(createModels({ env })("openai/x").complete(ask())).rejects.toThrow(/proxy answered HTTP 403/);
});

test("a remote vendor with no key fails at the first call, before it connects", async () => {
  const { env, tunnels } = await behindProxy();
  const model = createModels({ env: { ...env, OPENAI_API_KEY: undefined } })("openai/x");
  await expect(model.complete(ask())).rejects.toThrow("Set OPENAI_API_KEY");
  expect(tunnels).toEqual([]);
});

test("a server that doesn't speak TLS is a mistake in the settings, not a transient fault", async () => {
  const mock = await mockProvider("ok");
  const env = { OPENAI_BASE_URL: mock.url.replace("http", "https") };
  await expect(createModels({ env })("openai/x").complete(ask())).rejects.toMatchObject({ fault: "bad-request" });
});
