// Opens the vendor's SDK for an endpoint, with its address and credentials. An SDK looks for credentials by itself
// only on a cloud platform, when none is set and the endpoint isn't on this machine.
import type { ClientOptions as VertexOptions } from "@anthropic-ai/vertex-sdk";
import { importPeer } from "../base/package-path.js";
import { fillVariables } from "../base/rig-config.js";
import type { Target } from "./adapter.js";
import { ModelError } from "./model-error.js";
import { AUTH_HEADERS, type Endpoint, findMissingKey } from "./resolve-endpoint.js";

/** `null` removes a header that the SDK would send. */
type SdkHeaders = Record<string, string | null>;

/**
 * What an SDK hands on to our `fetch` untouched. It isn't given the caller's signal as its own, because OpenAI's never
 * removes its listener from one.
 */
export interface SdkFetchOptions {
  callerSignal?: AbortSignal;
}

export interface Sdk {
  /** The part that all the SDKs share. */
  client: {
    post(
      path: string,
      options: { body: string; headers: SdkHeaders; fetchOptions: object },
    ): { asResponse(): Promise<Response> };
  };
  /** For each call, since a token expires. */
  headers(): Promise<SdkHeaders>;
  credentialsRemedy: string;
}

export interface SdkSettings {
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
}

type Opened = Pick<Sdk, "client"> & Partial<Sdk>;
type Open = (
  target: Target,
  options: SdkSettings & { defaultQuery: Record<string, string>; defaultHeaders: SdkHeaders },
) => Promise<Opened>;

const HEADER_VALUE = /^[ -~]+$/;

export async function openSdkClient(target: Target, settings: SdkSettings): Promise<Sdk> {
  const { baseUrl, key, keyVariable, profile } = target.endpoint;
  const custom = customHeaders(target.endpoint);
  if (findMissingKey(target.endpoint)) throw new ModelError("auth", `${target.id} needs a key. Set ${keyVariable}.`);
  if (key && !HEADER_VALUE.test(key)) {
    throw new ModelError("auth", `${keyVariable} holds a line break or a character that no key has. Set it again.`);
  }
  const open: Open = OPENERS[profile.platform ?? profile.api];
  const defaultQuery = Object.fromEntries(baseUrl.searchParams);
  const opened = await open(target, { ...settings, defaultQuery, defaultHeaders: WITHOUT_MACHINE_FACTS });
  const fixed = { ...unwantedHeaders(target.endpoint), "content-type": "application/json" };
  return {
    client: opened.client,
    headers: async () => ({
      ...fixed,
      authorization: key ? `Bearer ${key}` : null,
      ...(await opened.headers?.()),
      ...custom,
    }),
    credentialsRemedy: opened.credentialsRemedy ?? "Check its key and its headers.",
  };
}

const OPENERS = {
  async anthropic({ endpoint }, options) {
    const { BaseAnthropic } = await import("@anthropic-ai/sdk/client");
    return { client: new BaseAnthropic({ ...options, ...claudeOptions(endpoint), apiKey: endpoint.key ?? "none" }) };
  },

  openai: ({ endpoint }, options) => openOpenAi(endpoint, options, withoutEnding(endpoint.baseUrl, OPENAI_PATH)),

  async azure(target, options) {
    const { baseUrl, config } = target.endpoint;
    const given = withoutEnding(baseUrl, OPENAI_PATH);
    const resource = withoutEnding(baseUrl, /\/openai(?:\/|$).*/s).replace(/\/$/, "");
    const version = config.api_version ?? options.defaultQuery["api-version"];
    // A dated version belongs to the older API, which has the deployment's name in its path.
    const isDated = /^\d{4}-/.test(version ?? "");
    const deployment = given.includes("/deployments/")
      ? given
      : `${resource}/openai/deployments/${encodeURIComponent(target.model)}`;
    const defaultQuery = { ...options.defaultQuery, ...(version && { "api-version": version }) };
    const { client } = await openOpenAi(
      target.endpoint,
      { ...options, defaultQuery },
      isDated ? deployment : `${resource}/openai/v1`,
    );
    const route = (path: string) => (isDated && path === "/responses" ? `${resource}/openai${path}` : path);
    return {
      client: { post: (path, request) => client.post(route(path), request) },
      ...(await azureCredentials(target, "api-key", "https://cognitiveservices.azure.com/.default")),
    };
  },

  async foundry(target, options) {
    const { AnthropicFoundry } = await importPeer<typeof import("@anthropic-ai/foundry-sdk")>(
      "@anthropic-ai/foundry-sdk",
      target.id,
    );
    const { key = "none" } = target.endpoint;
    return {
      client: new AnthropicFoundry({ ...options, ...claudeOptions(target.endpoint), apiKey: key, resource: "" }),
      ...(await azureCredentials(target, "x-api-key", "https://ai.azure.com/.default")),
    };
  },

  async bedrock(target, options) {
    const { AnthropicBedrock } = await importBedrock(target);
    const { keys, ...aws } = awsOptions(target.endpoint);
    return {
      client: keys
        ? new AnthropicBedrock({
            ...options,
            ...aws,
            awsAccessKey: keys.id,
            awsSecretKey: keys.secret,
            awsSessionToken: keys.token,
          })
        : new AnthropicBedrock({ ...options, ...aws }),
      // On Bedrock, the SDK's own version serves only Claude 4.7 and later.
      headers: async () => ({ "anthropic-version": "bedrock-2023-05-31" }),
      credentialsRemedy: AWS_REMEDY,
    };
  },

  async "bedrock-mantle"(target, options) {
    const { AnthropicBedrockMantle } = await importBedrock(target);
    const { keys, ...aws } = awsOptions(target.endpoint);
    const named = { awsAccessKey: keys?.id, awsSecretAccessKey: keys?.secret, awsSessionToken: keys?.token };
    return { client: new AnthropicBedrockMantle({ ...options, ...aws, ...named }), credentialsRemedy: AWS_REMEDY };
  },

  async vertex({ id, endpoint }, options) {
    const { AnthropicVertex } = await importPeer<typeof import("@anthropic-ai/vertex-sdk")>(
      "@anthropic-ai/vertex-sdk",
      id,
    );
    const { config, env, provider, region, baseUrl } = endpoint;
    const projectId = config.project ?? (env.ANTHROPIC_VERTEX_PROJECT_ID || env.GOOGLE_CLOUD_PROJECT);
    if (!projectId || !region) {
      const remedy = `Set ANTHROPIC_VERTEX_PROJECT_ID and CLOUD_ML_REGION, or \`project\` and \`region\` in providers.${provider}.`;
      throw new ModelError("bad-request", `${id} needs a project and a region. ${remedy}`);
    }
    // Given no client of Google's, the SDK starts to look for credentials at once. A token goes in the usual header.
    const signsNothing = { getRequestHeaders: async () => new Headers() } as unknown as VertexOptions["authClient"];
    const authClient = findsOwnCredentials(endpoint) ? undefined : signsNothing;
    const baseURL = withoutEnding(baseUrl, /\/$/);
    return {
      client: new AnthropicVertex({ ...options, openTelemetry: false, baseURL, region, projectId, authClient }),
      credentialsRemedy: "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
    };
  },
} satisfies Record<string, Open>;

const OPENAI_PATH = /\/(?:chat\/completions|responses)\/?$/;

async function openOpenAi({ key }: Endpoint, options: Parameters<Open>[1], baseURL: string): Promise<Opened> {
  const { OpenAI } = await import("openai");
  const unread = { adminAPIKey: null, organization: null, project: null };
  // The SDK takes a test runner's stand-in for `window` to be a browser, and would refuse to start.
  return {
    client: new OpenAI({ ...options, ...unread, dangerouslyAllowBrowser: true, baseURL, apiKey: key ?? "none" }),
  };
}

function claudeOptions({ baseUrl }: Endpoint) {
  return { baseURL: withoutEnding(baseUrl, /\/v1(?:\/messages)?\/?$/), openTelemetry: false } as const;
}

/** People often give a base URL with the start of the path that the SDK adds. */
function withoutEnding(url: URL, ending: RegExp): string {
  return Object.assign(new URL(url), { pathname: url.pathname.replace(ending, ""), search: "", hash: "" }).href;
}

function findsOwnCredentials(endpoint: Endpoint): boolean {
  const custom = customHeaders(endpoint);
  return !endpoint.key && !endpoint.isLoopback && !AUTH_HEADERS.some((name) => name in custom);
}

const AWS_REMEDY = "Set AWS_REGION and sign in to AWS, as with `aws sso login`, or set AWS_BEARER_TOKEN_BEDROCK.";

function importBedrock({ id }: Target) {
  return importPeer<typeof import("@anthropic-ai/bedrock-sdk")>("@anthropic-ai/bedrock-sdk", id);
}

function awsOptions(endpoint: Endpoint) {
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = endpoint.env;
  const keys = id && secret && !endpoint.key ? { id, secret, token } : undefined;
  return {
    ...claudeOptions(endpoint),
    keys,
    awsRegion: endpoint.region,
    // `null` keeps the SDK from reading a token that isn't this endpoint's.
    apiKey: null,
    // A bearer token goes in the usual header, and the call is then not signed.
    skipAuth: !keys && !findsOwnCredentials(endpoint),
  };
}

/** A key in Azure's header for it, or else a Microsoft Entra token. */
async function azureCredentials({ id, endpoint }: Target, keyHeader: string, scope: string): Promise<Partial<Sdk>> {
  const { key = null, keyVariable = "a variable that `api_key_env` names" } = endpoint;
  if (!findsOwnCredentials(endpoint)) return { headers: async () => ({ authorization: null, [keyHeader]: key }) };
  const neededFor = `${id} has no key in ${keyVariable}. Signing in with Microsoft Entra instead`;
  const identity = await importPeer<typeof import("@azure/identity")>("@azure/identity", neededFor);
  const getToken = identity.getBearerTokenProvider(new identity.DefaultAzureCredential(), scope);
  return {
    headers: async () => ({ [keyHeader]: null, authorization: `Bearer ${await getToken()}` }),
    credentialsRemedy: `Put a key in ${keyVariable}, or sign in to Microsoft Entra, as with \`az login\`.`,
  };
}

function customHeaders({ provider, config: { headers = {} }, env }: Endpoint): SdkHeaders {
  const setting = `providers.${provider}.headers`;
  const filled = Object.entries(headers).map(([name, written]) => {
    const value = fillVariables(
      written,
      env,
      (variable) => new ModelError("auth", `Set ${variable}: ${setting} uses it.`),
    );
    if (/^[\w.-]+$/.test(name) && HEADER_VALUE.test(value.trim())) return [name.toLowerCase(), value.trim()];
    // The value may be a secret, so it isn't quoted.
    throw new ModelError(
      "bad-request",
      `A name or a value in ${setting} is empty, or holds a character that HTTP forbids.`,
    );
  });
  return Object.fromEntries(filled);
}

/** These describe this machine, and no API has need of them. */
const WITHOUT_MACHINE_FACTS: SdkHeaders = Object.fromEntries(
  ["lang", "package-version", "os", "arch", "runtime", "runtime-version", "retry-count", "timeout"].map((name) => [
    `x-stainless-${name}`,
    null,
  ]),
);

function unwantedHeaders({ provider, profile }: Endpoint): SdkHeaders {
  // Each SDK adds the headers in this variable, which may hold credentials that are only for its own vendor.
  const custom = provider === profile.api ? "" : (process.env[`${profile.api.toUpperCase()}_CUSTOM_HEADERS`] ?? "");
  const names = custom
    .split("\n")
    .flatMap((line) => (line.includes(":") ? line.slice(0, line.indexOf(":")).trim() : []));
  return Object.fromEntries(names.map((name) => [name, null]));
}
