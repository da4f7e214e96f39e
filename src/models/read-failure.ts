import { isRecord, parseJson } from "../base/json.js";
import type { Target } from "./adapter.js";
import { ModelError } from "./model-error.js";

const FILTER_CODES = ["content_filter", "content_policy_violation", "invalid_prompt", "data_inspection_failed"];
const TOO_LONG_CODES = ["context_length_exceeded", "string_above_max_length", "exceed_context_size_error"];
const QUOTA_CODES = [
  "insufficient_quota",
  "billing_error",
  "billing_hard_limit_reached",
  "contract_spend_limit_reached",
  "enforced_spend_limit_reached",
];

// Several servers give these failures no code of their own. The patterns are anchored, because
// further on a message may quote the prompt, whose author must not choose the fault.
const FILTER_MESSAGE = /^(?:Output blocked by content filtering|Content Exists Risk)/;
const TOO_LONG_MESSAGE =
  /^(?:(?:the )?prompt is too long|input length and .max_tokens. exceed|this model's maximum (?:context|prompt) length|the input token count)/i;
const QUOTA_MESSAGE = /^(?:Your credit balance is too low|You have reached your specified)/;
const BAD_KEY_MESSAGE = /^(?:API key not valid|Please pass a valid API key|Incorrect API key)/;
const UNKNOWN_MODEL_MESSAGE = /^Model Not Exist/;

const GENERAL_REMEDY = "Check the model's name, and the provider's `profile` in rig.yaml.";
/** Only these names are ever repeated from a provider's error. */
const REMEDY_BY_PARAMETER: Record<string, string> = {
  temperature: "Remove it from the route's `policy.sampling`.",
  top_p: "Remove it from the route's `policy.sampling`.",
  max_tokens: "Lower `max_output_tokens`, or set the `profile` whose cap field this server takes.",
  max_completion_tokens: "Lower `max_output_tokens`, or set the `profile` whose cap field this server takes.",
  reasoning_effort: "Use the profile `openai-compatible`, which never sends it.",
  response_format: "Simplify the output schema, or choose a model with structured output.",
  output_config: "Simplify the output schema, or choose a model with structured output.",
  thinking: GENERAL_REMEDY,
  tools: "Check the tools' schemas, and that this model can call tools.",
  messages: GENERAL_REMEDY,
};

/** A provider's answer that a call failed. It never leaves `models/`, because the body may quote the prompt. */
export class Rejection extends Error {
  constructor(
    readonly reply: { status: number; headers: Headers },
    readonly body: string,
  ) {
    super("The provider rejected the call.");
  }
}

/** Throws the `ModelError` that a failed call stands for. It returns only when the provider's filter refused the call. */
export function throwUnlessFiltered(target: Target, { reply: { status, headers }, body }: Rejection): void {
  const { id, endpoint } = target;
  const { codes, message, param } = errorFields(parseJson(body));
  const has = (known: string[]) => codes.some((code) => known.includes(code));
  const code = codes.find((candidate) => /^[a-z_]{3,48}$/.test(candidate));
  const answered = `${id} answered HTTP ${status}${code ? ` (${code})` : ""}`;

  if (has(FILTER_CODES) || (status === 400 && FILTER_MESSAGE.test(message))) return;
  if (status === 402 || has(QUOTA_CODES) || QUOTA_MESSAGE.test(message)) {
    throw new ModelError("quota", `${answered}: the account is out of credit or quota. Add some, or change the key.`);
  }
  if (status === 401 || status === 403 || BAD_KEY_MESSAGE.test(message)) {
    throw new ModelError("auth", `${answered}: ${keyRemedy(target)}`);
  }
  if (status === 429) {
    throw new ModelError("rate-limit", `${answered}: too many requests. Lower the concurrency.`, retryAfterMs(headers));
  }
  if (status === 413 || has(TOO_LONG_CODES) || TOO_LONG_MESSAGE.test(message)) {
    throw new ModelError("too-long", `${answered}: the prompt is past its context. Send less, or raise the context.`);
  }
  if (status === 408 || has(["request_body_timeout"]))
    throw new ModelError("timeout", `${answered}: the server gave up waiting.`);
  // `content_filter_error` is a filter that could not run, which says nothing about the text.
  if (status >= 500 || status === 409 || has(["content_filter_error"])) {
    throw new ModelError("server", `${answered}: the provider failed. Try again later.`, retryAfterMs(headers));
  }
  if (status === 404 || has(["model_not_found"]) || UNKNOWN_MODEL_MESSAGE.test(message)) {
    throw new ModelError(
      "unknown-model",
      `${answered}: no such model or path. Check the model's name and ${endpoint.urlSetting}.`,
    );
  }
  if (status < 400) {
    throw new ModelError(
      "bad-request",
      `${answered}: redirects aren't followed. Put the final URL in ${endpoint.urlSetting}.`,
    );
  }
  const parameter = `${param} ${message.slice(0, 200)}`
    .split(/\W+/)
    .find((word) => Object.hasOwn(REMEDY_BY_PARAMETER, word));
  const reason = parameter
    ? `it rejected the parameter \`${parameter}\`. ${REMEDY_BY_PARAMETER[parameter]}`
    : `it rejected the request. ${GENERAL_REMEDY}`;
  throw new ModelError("bad-request", `${answered}: ${reason}`);
}

export function notTheApi({ id, endpoint }: Target): ModelError {
  return new ModelError("malformed", `${id} sent a reply that isn't the API's. Check ${endpoint.urlSetting}.`);
}

function keyRemedy({ endpoint: { key, keyVariable, provider } }: Target): string {
  if (key) return `the key in ${keyVariable} is wrong, or may not use this model.`;
  return `it needs a key. ${keyVariable ? `Set ${keyVariable}.` : `Name its variable in providers.${provider}.api_key_env.`}`;
}

/** Gemini wraps its error in a list, vLLM leaves it unwrapped, and Ollama and xAI may give a bare string. */
function errorFields(body: unknown): { codes: string[]; message: string; param: string } {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const error = isRecord(outer) ? (outer.error ?? outer) : undefined;
  const fields = isRecord(error) ? error : { message: error };
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  const detail = isRecord(fields.details) ? fields.details.error_code : undefined;
  return {
    codes: [detail, fields.code, fields.type].map(text),
    message: text(fields.message),
    param: text(fields.param),
  };
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") || undefined;
  const waitMs = [
    Number(headers.get("retry-after-ms") ?? undefined),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
  ].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.max(0, waitMs);
}
