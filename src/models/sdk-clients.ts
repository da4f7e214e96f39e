// Opens the vendor's SDK for an endpoint. Each is given its address and credentials, so that it looks for none itself.
import type { Target } from "./adapter.js";
import type { Endpoint } from "./resolve-endpoint.js";

/** `null` removes a header that the SDK would send. */
type SdkHeaders = Record<string, string | null>;

/** The part that all the SDKs share. */
export interface SdkClient {
  post(
    path: string,
    options: { body: string; headers: SdkHeaders; signal: AbortSignal },
  ): { asResponse(): Promise<Response> };
}

export interface SdkSettings {
  fetch(url: string | URL | Request, init?: RequestInit): Promise<Response>;
  maxRetries: number;
  timeout: number;
  logLevel: "off";
}

export async function openSdkClient(
  { endpoint }: Target,
  settings: SdkSettings,
): Promise<{ client: SdkClient; headers: SdkHeaders }> {
  const { baseUrl, key, profile } = endpoint;
  const headers = {
    ...unwantedHeaders(endpoint),
    "content-type": "application/json",
    authorization: key ? `Bearer ${key}` : null,
  };
  const options = { ...settings, apiKey: key ?? "none", defaultQuery: Object.fromEntries(baseUrl.searchParams) };
  if (profile.api === "anthropic") {
    const { BaseAnthropic } = await import("@anthropic-ai/sdk/client");
    const baseURL = withoutEnding(baseUrl, /\/v1\/?$/);
    return { client: new BaseAnthropic({ ...options, baseURL, openTelemetry: false }), headers };
  }
  const { OpenAI } = await import("openai");
  const baseURL = withoutEnding(baseUrl, /\/chat\/completions\/?$/);
  return { client: new OpenAI({ ...options, baseURL, adminAPIKey: null, organization: null, project: null }), headers };
}

/** People often give a base URL with the start of the path that the SDK adds. */
function withoutEnding(url: URL, ending: RegExp): string {
  return Object.assign(new URL(url), { pathname: url.pathname.replace(ending, ""), search: "", hash: "" }).href;
}

// These describe this machine, and no API has need of them.
const STAINLESS = ["lang", "package-version", "os", "arch", "runtime", "runtime-version", "retry-count", "timeout"];

function unwantedHeaders({ provider, profile }: Endpoint): SdkHeaders {
  // Each SDK adds the headers in this variable, which may hold credentials that are only for its own vendor.
  const custom = provider === profile.api ? "" : (process.env[`${profile.api.toUpperCase()}_CUSTOM_HEADERS`] ?? "");
  const names = custom
    .split("\n")
    .flatMap((line) => (line.includes(":") ? line.slice(0, line.indexOf(":")).trim() : []));
  return Object.fromEntries([...names, ...STAINLESS.map((name) => `x-stainless-${name}`)].map((name) => [name, null]));
}
