// Every SDK here gets dummy credentials and the mock's address, so none looks for its own.
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createModels } from "../../src/models/create-models.js";
import { resolveEndpoint } from "../../src/models/resolve-endpoint.js";
import { MOCK_KEY, mockProvider } from "../support/mock-provider.js";
import { MOCK_AWS } from "../support/mock-provider-platforms.js";
import { ask, READ_FILE, VERDICT } from "./requests.js";

const HAIKU_ON_AWS = "us.anthropic.claude-haiku-4-5-20251001-v1:0";
const REGIONS = { AWS_REGION: "eu-west-1", CLOUD_ML_REGION: "europe-west1", ANTHROPIC_VERTEX_PROJECT_ID: "clinic" };

async function setUp(id, script, credentials, config = {}) {
  const mock = await mockProvider(script);
  const env = {
    ...REGIONS,
    ANTHROPIC_BEDROCK_BASE_URL: mock.url,
    ANTHROPIC_BEDROCK_MANTLE_BASE_URL: `${mock.url}/mantle`,
    ANTHROPIC_VERTEX_BASE_URL: `${mock.url}/v1`,
    ANTHROPIC_FOUNDRY_BASE_URL: `${mock.url}/anthropic/`,
    AZURE_OPENAI_ENDPOINT: `${mock.url}/`,
    ...credentials,
  };
  return { requests: mock.requests, model: createModels({ env, providers: { [id.split("/")[0]]: config } })(id) };
}

const AZURE_KEY = { AZURE_OPENAI_API_KEY: MOCK_KEY };
const DATED = { api_version: "2025-04-01-preview" };

describe.each([
  [`bedrock/${HAIKU_ON_AWS}`, MOCK_AWS, {}, `/model/${HAIKU_ON_AWS}/invoke`],
  [
    "bedrock/global.anthropic.claude-opus-5-6",
    { AWS_BEARER_TOKEN_BEDROCK: MOCK_KEY },
    {},
    "/model/global.anthropic.claude-opus-5-6/invoke",
  ],
  ["bedrock-mantle/anthropic.claude-haiku-5-5", MOCK_AWS, {}, "/mantle/v1/messages"],
  [
    "vertex/claude-haiku-4-5@20251001",
    { CLOUDSDK_AUTH_ACCESS_TOKEN: MOCK_KEY },
    {},
    "/v1/projects/clinic/locations/europe-west1/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict",
  ],
  ["foundry/claude-haiku-4-5", { ANTHROPIC_FOUNDRY_API_KEY: MOCK_KEY }, {}, "/anthropic/v1/messages"],
  ["azure/gpt-4.1", AZURE_KEY, {}, "/openai/v1/chat/completions"],
  ["azure/gpt-4.1", AZURE_KEY, DATED, "/openai/deployments/gpt-4.1/chat/completions?api-version=2025-04-01-preview"],
  ["azure/gpt-6-astra", AZURE_KEY, { api: "responses" }, "/openai/v1/responses"],
  ["azure/gpt-6-astra", AZURE_KEY, { ...DATED, api: "responses" }, "/openai/responses?api-version=2025-04-01-preview"],
])("%s (%#)", (id, credentials, config, path) => {
  test("answers a guard's call, at a price", async () => {
    const { model, requests } = await setUp(id, { json: { injection: false } }, credentials, config);
    const reply = await model.complete(ask("hi", { reasoning: "off", temperature: 0, outputSchema: VERDICT }));
    expect(reply.text).toBe('{"injection":false}');
    expect(reply.usage.costUsd).toBeGreaterThan(0);
    expect(requests.map((request) => decodeURIComponent(request.path))).toEqual([path]);
  });

  test("closes its connection when the caller aborts", async () => {
    const { model, requests } = await setUp(id, { hang: true }, credentials, config);
    const stop = new AbortController();
    const call = model.complete(ask(), stop.signal);
    await expect.poll(() => requests.length, { timeout: 30_000 }).toBe(1);
    const failures = [];
    const onFailure = ({ error }) => failures.push(error);
    subscribe("undici:request:error", onFailure);
    onTestFinished(() => void unsubscribe("undici:request:error", onFailure));
    stop.abort("interrupted");
    await expect(call).rejects.toBe("interrupted");
    await expect.poll(() => failures).toContain("interrupted");
  });

  test("streams a tool loop, and keeps a large id's digits", async () => {
    const args = { id: 1790443211870023681n };
    const script = [{ thinking: "hm", text: "Reading it.", toolCalls: [{ name: "files_read", args }] }, "Done now."];
    const { model, requests } = await setUp(id, script, credentials, config);
    const pieces = [];
    const first = ask("Read it.", { tools: [READ_FILE] });
    const reply = await model.complete(first, undefined, (piece) => pieces.push(piece));
    expect([pieces, reply.toolCalls[0].args]).toEqual([["Readi", "ng it", "."], args]);
    const results = [{ callId: reply.toolCalls[0].id, content: "x" }];
    await model.complete({
      ...first,
      messages: [...first.messages, { role: "assistant", ...reply }, { role: "tool", results }],
    });
    expect(requests[1].raw).toContain("1790443211870023681");
    expect(requests[1].raw.includes("cache_control")).toBe(id.includes("claude"));
  });

  test("wrong credentials are loud", async () => {
    const wrong = Object.fromEntries(Object.entries(credentials).map(([name, value]) => [name, `${value}x`]));
    const { model } = await setUp(id, "ok", wrong, config);
    await expect(model.complete(ask())).rejects.toMatchObject({ fault: "auth" });
  });
});

test.each([
  ["bedrock", REGIONS, "https://bedrock-runtime.eu-west-1.amazonaws.com/"],
  ["bedrock-mantle", REGIONS, "https://bedrock-mantle.eu-west-1.api.aws/anthropic"],
  ["vertex", REGIONS, "https://europe-west1-aiplatform.googleapis.com/v1"],
  ["vertex", { CLOUD_ML_REGION: "global" }, "https://aiplatform.googleapis.com/v1"],
  ["foundry", { ANTHROPIC_FOUNDRY_RESOURCE: "clinic" }, "https://clinic.services.ai.azure.com/anthropic"],
])("the address of %s follows from its variables", (provider, env, url) => {
  expect(resolveEndpoint(provider, {}, env).baseUrl.href).toBe(url);
});

test.each([
  ["bedrock/x", {}, /Set AWS_REGION/],
  ["bedrock/x", { AWS_REGION: "example.invalid/" }, /Set AWS_REGION/],
  ["vertex/x", {}, /Set CLOUD_ML_REGION/],
  ["foundry/x", {}, /Set ANTHROPIC_FOUNDRY_BASE_URL/],
  ["azure/x", {}, /Set AZURE_OPENAI_ENDPOINT/],
])("%s with no address names the variable", (id, env, message) => {
  expect(() => createModels({ env })(id)).toThrow(message);
});

test.each([
  [`bedrock/${HAIKU_ON_AWS}`, 1.1],
  ["bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0", 1],
  ["vertex/claude-haiku-4-5@20251001", 1.1],
  ["bedrock/arn:aws:bedrock:eu-west-1:1:application-inference-profile/a1", undefined],
])("a million input tokens of %s cost %s", (id, input) => {
  expect(createModels({ env: REGIONS })(id).price?.input).toBe(input);
});

test("`models` gives a deployment its model's dialect and price, and its own name is still sent", async () => {
  const { model, requests } = await setUp("azure/triage", "no", AZURE_KEY, { models: { triage: "gpt-5-mini" } });
  await model.complete(ask("hi", { reasoning: "off", temperature: 0 }));
  expect(requests).toMatchObject([{ body: { model: "triage", reasoning_effort: "minimal", store: false } }]);
  expect([requests[0].body.temperature, model.price]).toEqual([undefined, { input: 0.25, output: 2 }]);
});

test("custom headers take their secrets from variables, and may stand in for the key", async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: rig.yaml's way to name a variable
  const config = { headers: { "X-Team": "triage", "api-key": "${GATEWAY_KEY}" } };
  const { model, requests } = await setUp("azure/gpt-4.1", "ok", { GATEWAY_KEY: MOCK_KEY }, config);
  await model.complete(ask());
  expect(requests[0].headers["x-team"]).toBe("triage");
  await expect((await setUp("azure/x", "ok", {}, config)).model.complete(ask())).rejects.toThrow("Set GATEWAY_KEY");
  const broken = await setUp("azure/x", "ok", { GATEWAY_KEY: "se\ncret" }, config);
  await expect(broken.model.complete(ask())).rejects.toThrow(/^A name or a value in providers.azure.headers[^\n]*$/);
});

describe("with stand-ins for the optional packages", () => {
  /** The endpoint looks remote, but its calls go to the mock, and the SDK that would look for credentials isn't loaded. */
  async function remoteAzure(importPeer) {
    const mock = await mockProvider("ok");
    vi.resetModules();
    vi.doMock("../../src/base/package-path.js", () => ({ importPeer }));
    vi.doMock("../../src/base/http.js", async (original) => ({ ...(await original()), isLoopback: () => false }));
    onTestFinished(() => {
      vi.doUnmock("../../src/base/package-path.js");
      vi.doUnmock("../../src/base/http.js");
    });
    const fresh = await import("../../src/models/create-models.js");
    return fresh.createModels({ env: { AZURE_OPENAI_ENDPOINT: mock.url } })("azure/gpt-4.1");
  }
  const identity = (getToken) => async () => ({
    DefaultAzureCredential: class {},
    getBearerTokenProvider: () => getToken,
  });

  test("with no key, Azure gets an Entra token", async () => {
    expect((await (await remoteAzure(identity(async () => "entra-token"))).complete(ask())).text).toBe("ok");
  });

  test("credentials that cannot be found are loud, and their error isn't quoted", async () => {
    const model = await remoteAzure(identity(() => Promise.reject(new Error("secret timed out"))));
    const error = await model.complete(ask()).catch((caught) => caught);
    expect(error).toMatchObject({ fault: "auth", message: expect.stringContaining("az login") });
    expect(error.message).not.toContain("secret");
  });
});
