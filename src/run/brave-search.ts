import { httpFetch } from "../base/http.js";
import { fieldsOf, parseJson } from "../base/json.js";
import type { Env, RigConfig } from "../base/rig-config.js";
import type { SearchResult } from "./run-input.js";
import { SearchError, type SearchProvider } from "./search-provider.js";

const KEY_VARIABLES = ["BRAVE_SEARCH_API_KEY", "BRAVE_API_KEY"];
const DEFAULT_RESULTS = 5;
// The API answers 422 past either limit.
const MAX_QUERY_CHARS = 400;
const MAX_QUERY_WORDS = 50;
const MAX_REPLY_BYTES = 8 * 1024 * 1024;

type SearchConfig = NonNullable<RigConfig["search"]>;
/** Brave's web search API. A missing key is an error of the first search, so dry runs need none. */
export function braveSearch(config: SearchConfig, env: Env = process.env): SearchProvider {
  const { base_url = "https://api.search.brave.com", api_key_env, max_results = DEFAULT_RESULTS } = config;
  const keyVariables = api_key_env ? [api_key_env] : KEY_VARIABLES;
  const keyVariable = keyVariables.find((name) => env[name]?.trim()) ?? keyVariables[0] ?? "";

  return async (query, signal) => {
    const key = env[keyVariable]?.trim() ?? "";
    if (!/^[ -~]+$/.test(key)) throw new SearchError("auth", `Brave Search needs a key. Set ${keyVariable}.`);
    const q = withinLimits(query);
    if (q === "") return [];

    const url = new URL(base_url);
    url.pathname = `${url.pathname.replace(/\/(?:res\/v1(?:\/web\/search)?\/?)?$/, "")}/res/v1/web/search`;
    const parameters = { q, count: String(max_results), result_filter: "web", text_decorations: "false" };
    url.search = new URLSearchParams(parameters).toString();
    const headers = { accept: "application/json", "x-subscription-token": key };
    const response = await httpFetch(url, { headers, signal }, { maxBytes: MAX_REPLY_BYTES, env });
    const body = fieldsOf(parseJson(await response.text()));
    if (response.status !== 200) throw refusal(response, fieldsOf(body.error).code, keyVariable);
    if (body.type !== "search") throw malformed();

    // A search that found nothing has no `web` at all.
    const { results = [] } = fieldsOf(body.web);
    if (!Array.isArray(results)) throw malformed();
    const { decodeHTML } = await import("entities/decode");
    return results.slice(0, max_results).map((result) => readResult(fieldsOf(result), decodeHTML));
  };
}

/** Cuts only at the end, and between words where it can: joining words could form an identifier after masking. */
function withinLimits(query: string): string {
  const text = query.trim();
  const words = [...text.slice(0, MAX_QUERY_CHARS + 1).matchAll(/\S+/g)].slice(0, MAX_QUERY_WORDS);
  const end = words.map((word) => word.index + word[0].length).findLast((each) => each <= MAX_QUERY_CHARS);
  return text.slice(0, end ?? MAX_QUERY_CHARS).replace(/\s/g, " ");
}

/** Titles and snippets come HTML-escaped. */
function readResult(result: Record<string, unknown>, decode: (html: string) => string): SearchResult {
  const { url, title, description, extra_snippets: extras } = result;
  if (typeof url !== "string" || typeof title !== "string") throw malformed();
  const snippets = [description, extras].flat().filter((snippet) => typeof snippet === "string");
  return { url, title: decode(title), content: decode(snippets.join("\n")) };
}

function refusal({ status, headers }: Response, code: unknown, keyVariable: string): SearchError {
  const answered = `Brave Search answered HTTP ${status}`;
  if (code === "SUBSCRIPTION_TOKEN_INVALID" || status === 401 || status === 403) {
    return new SearchError("auth", `${answered}: it doesn't accept the key in ${keyVariable}.`);
  }
  if (code === "QUOTA_LIMITED" || status === 402) {
    return new SearchError("quota", `${answered}: the plan's quota is spent. Raise it, or change the key.`);
  }
  if (status === 429) {
    // One figure for each window, shortest first, in seconds.
    const seconds = Number.parseInt(headers.get("x-ratelimit-reset") ?? "", 10) || 1;
    return new SearchError("rate-limit", `${answered}: too many requests.`, "capacity_shed", seconds * 1000);
  }
  if (status >= 500) return new SearchError("server", `${answered}. Try again later.`, "capacity_shed");
  return new SearchError("bad-request", `${answered}. Check \`search\` in rig.yaml; redirects aren't followed.`);
}

function malformed(): SearchError {
  return new SearchError("malformed", "The search reply isn't Brave's. Check `search.base_url`.", "network");
}
