import { fieldsOf, isRecord, parseJson } from "../base/json.js";
import type { Fields, Target } from "./adapter.js";
import { type Fault, ModelError } from "./model-error.js";

const FILTER_CODES = [
  "content_filter",
  "content_policy_violation",
  "invalid_prompt",
  "data_inspection_failed",
  "cyber_policy",
  "bio_policy",
];
const TOO_LONG_CODES = ["context_length_exceeded", "string_above_max_length", "exceed_context_size_error"];
/** Groq answers 400 when its model wrote a broken tool call or broken JSON. */
const BAD_OUTPUT_CODES = ["tool_use_failed", "json_validate_failed"];
const QUOTA_CODES = [
  "insufficient_quota",
  "billing_error",
  "billing_hard_limit_reached",
  "contract_spend_limit_reached",
  "enforced_spend_limit_reached",
];

// Several servers give these failures no code of their own. The patterns are anchored, because
// further on a message may quote the prompt, whose author must not choose the fault.
const FILTER_MESSAGE =
  /^(?:Output blocked by content filtering|Content Exists Risk|Content violates usage guidelines|\S{1,100} requires moderation on )/;
const TOO_LONG_MESSAGES = [
  /^(?:(?:the )?prompt is too long|input is too long|input length and .max_tokens. exceed|the input token count)/i,
  /^(?:this (?:model|endpoint)'s maximum (?:context|prompt) length|prompt contains \d+ tokens|please reduce the length)/i,
  /^(?:the )?(?:request (?:\(\d+ tokens\) )?exceeds the available context|input length exceeds the context)/i,
  /^(?:trying to keep the first \d+ tokens|context (?:size has been|length) exceeded)/i,
];
/** One request that is larger than a whole minute's allowance. Waiting never helps, and sending less does. */
const PAST_THE_ALLOWANCE = /^Request too large for /;
const QUOTA_MESSAGE = /^(?:Your credit balance is too low|You have reached your specified)/;
const BAD_KEY_MESSAGE = /^(?:API key not valid|Please pass a valid API key|Incorrect API key)/;
const UNKNOWN_MODEL_MESSAGE =
  /^(?:Model Not Exist|Invalid model|The provided model identifier is invalid|\S{1,100} is not a valid model ID)/;

const GENERAL_REMEDY = "Check the model's name, and the provider's `profile` and `models` in rig.yaml.";
const SAMPLING_REMEDY =
  "Change it in the route's `policy.sampling`, or say which model this is in the provider's `models`.";
const CAP_REMEDY = "Lower a route's `max_output_tokens`, or say which model this is in the provider's `models`.";
/** Only these names are ever repeated from a provider's error. */
const REMEDY_BY_PARAMETER: Record<string, string> = {
  temperature: SAMPLING_REMEDY,
  top_p: SAMPLING_REMEDY,
  max_tokens: CAP_REMEDY,
  max_completion_tokens: CAP_REMEDY,
  max_output_tokens: CAP_REMEDY,
  reasoning_effort: GENERAL_REMEDY,
  reasoning: GENERAL_REMEDY,
  chat_template_kwargs: GENERAL_REMEDY,
  store: GENERAL_REMEDY,
  stream_options: GENERAL_REMEDY,
  response_format: "Simplify the output schema, or choose a model with structured output.",
  output_config: "Simplify the output schema, or choose a model with structured output.",
  thinking: GENERAL_REMEDY,
  tools: "Check the tools' schemas, and that this model can call tools.",
  messages: GENERAL_REMEDY,
};

/** A provider's answer that a call failed. It never leaves `models/`, because the body may quote the prompt. */
export class Rejection extends Error {
  readonly #body: unknown;

  constructor(
    readonly status: number,
    readonly headers: Headers,
    body: unknown,
  ) {
    super("The provider rejected the call.");
    this.#body = body;
  }

  /** What the provider objects to. `parameter` is a name that we know. */
  read() {
    const fields = errorFields(this.#body);
    const opening = fields.message.slice(0, 200);
    const words = `${fields.param} ${opening}`.split(/\W+/);
    return { ...fields, message: opening, parameter: words.find((word) => Object.hasOwn(REMEDY_BY_PARAMETER, word)) };
  }
}

const STATUS_BY_CODE: Record<string, number> = {
  rate_limit_error: 429,
  rate_limit_exceeded: 429,
  invalid_request_error: 400,
};

/** A server that has already sent 200 puts the failure in the body, or in an event of the stream. */
export function throwIfFailure(body: unknown, headers: Headers): void {
  if (!isRecord(body) || !(body.error || body.type === "error")) return;
  const { code, type } = fieldsOf(body.error ?? body);
  const stated = typeof code === "number" && code >= 400 && code < 600 ? code : undefined;
  const status = stated ?? Number(STATUS_BY_CODE[String(code ?? type)] ?? 502);
  throw new Rejection(typeof body.error === "string" ? 200 : status, headers, body);
}

const MAX_OPENAI_TOOLS = 128;

/** The error that a rejection stands for, or `undefined` when it is the provider's filter that refused the call. */
export function explainRejection(target: Target, rejection: Rejection, toolNames: string[]): ModelError | undefined {
  const { status, headers } = rejection;
  const { codes, message, param, parameter, details, isModerated } = rejection.read();
  const has = (known: string[]) => codes.some((code) => known.includes(code));
  const code = codes.find((candidate) => /^[a-z_]{3,48}$/.test(candidate));
  const { urlSetting } = target.endpoint;
  const advice = headers.get("x-should-retry");
  const error = (fault: Fault, reason: string) => {
    const answered = `${target.id} answered HTTP ${status}${code ? ` (${code})` : ""}`;
    return new ModelError(fault, `${answered}: ${reason}`, retryAfterMs(headers, details), advice !== "false");
  };

  const isFilterStatus = status === 400 || status === 403;
  if (has(FILTER_CODES) || (isFilterStatus && (isModerated || FILTER_MESSAGE.test(message)))) return undefined;
  if (status === 402 || has(QUOTA_CODES) || QUOTA_MESSAGE.test(message) || details.some(isDailyQuota)) {
    return error("quota", "the account is out of credit or quota. Add some, or change the key.");
  }
  if (status === 401 || status === 403 || BAD_KEY_MESSAGE.test(message)) return error("auth", keyRemedy(target));
  if (PAST_THE_ALLOWANCE.test(message)) {
    return error(
      "too-long",
      "the prompt and the output cap are past the plan's tokens a minute. Send less, or raise the plan.",
    );
  }
  if (status === 429 || has(["rate_limit_exceeded"]))
    return error("rate-limit", "too many requests. Lower the concurrency.");
  if (status === 413 || has(TOO_LONG_CODES) || TOO_LONG_MESSAGES.some((pattern) => pattern.test(message))) {
    return error("too-long", "the prompt is past its context. Send less, or raise the context.");
  }
  if (status === 408 || has(["request_body_timeout"])) return error("timeout", "the server gave up waiting.");
  if (has(BAD_OUTPUT_CODES)) return error("malformed", "the model wrote what its provider could not read. Try again.");
  // `content_filter_error` is a filter that could not run, which says nothing about the text.
  if (status >= 500 || [409, 424, 498].includes(status) || has(["content_filter_error"]) || advice === "true") {
    return error("server", "the provider failed. Try again later.");
  }
  if (status === 404 || has(["model_not_found"]) || UNKNOWN_MODEL_MESSAGE.test(message)) {
    return error("unknown-model", `no such model or path. Check the model's name and ${urlSetting}.`);
  }
  if (status < 300) return notTheApi(target);
  if (status < 400) return error("bad-request", `redirects aren't followed. Put the final URL in ${urlSetting}.`);

  const blamed = toolNames[Number(/\btools[.[](\d+)/.exec(`${param} ${message}`)?.[1])];
  if (blamed) return error("bad-request", `it rejected the tool \`${blamed}\`. Simplify its schema, or leave it out.`);
  if (parameter === "tools" && toolNames.length > MAX_OPENAI_TOOLS) {
    const first = toolNames[MAX_OPENAI_TOOLS];
    return error(
      "bad-request",
      `it takes ${MAX_OPENAI_TOOLS} tools, and \`${first}\` is the first of ${toolNames.length} past that. Offer fewer.`,
    );
  }
  if (!parameter) return error("bad-request", `it rejected the request. ${GENERAL_REMEDY}`);
  return error("bad-request", `it rejected the parameter \`${parameter}\`. ${REMEDY_BY_PARAMETER[parameter]}`);
}

export function notTheApi({ id, endpoint }: Target): ModelError {
  return new ModelError("malformed", `${id} sent a reply that isn't the API's. Check ${endpoint.urlSetting}.`);
}

function keyRemedy({ endpoint: { key, keyVariable, provider, profile } }: Target): string {
  if (key) return `the key in ${keyVariable} is wrong, or may not use this model.`;
  if (profile.platform) return "the platform's credentials are wrong or expired, or may not use this model.";
  return `it needs a key. ${keyVariable ? `Set ${keyVariable}.` : `Name its variable in providers.${provider}.api_key_env.`}`;
}

const LM_STUDIO_PREFIX = /^Engine protocol predict request returned \d+: /;

/**
 * Gemini wraps its error in a list, vLLM and Bedrock leave it unwrapped, and Ollama and xAI may give a bare string.
 * Ollama, LM Studio and OpenRouter pass on the error of the server behind them, as text inside their own.
 */
function errorFields(body: unknown, depth = 0): ErrorFields {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const error = isRecord(outer) ? (outer.error ?? outer) : undefined;
  const fields = isRecord(error) ? error : { message: error };
  const text = (value: unknown) => (typeof value === "string" ? value : "");
  // Mistral lists what failed validation.
  const [invalid] = [fieldsOf(fields.message).detail ?? fields.detail].flat().map(fieldsOf);
  const message = text(fields.message).replace(LM_STUDIO_PREFIX, "") || text(invalid?.msg);
  const { raw, reasons } = fieldsOf(fields.metadata);
  const inner = depth < 2 ? parseJson(text(raw) || message) : undefined;
  if (typeof inner === "object" && inner !== null) return errorFields(inner, depth + 1);
  return {
    codes: [fieldsOf(fields.details).error_code, fields.code, fields.type].map(text),
    message,
    param: text(fields.param) || [invalid?.loc].flat().map(text).join(" "),
    details: Array.isArray(fields.details) ? fields.details.map(fieldsOf) : [],
    isModerated: Array.isArray(reasons),
  };
}

interface ErrorFields {
  codes: string[];
  message: string;
  param: string;
  /** Google's list of further facts. */
  details: Fields[];
  /** OpenRouter's moderation gave reasons. */
  isModerated: boolean;
}

/** Gemini answers 429, with a delay of seconds, even when the quota is a day's. */
function isDailyQuota({ violations }: Fields): boolean {
  return (
    Array.isArray(violations) && violations.some((violation) => /PerDay/.test(String(fieldsOf(violation).quotaId)))
  );
}

function retryAfterMs(headers: Headers, details: Fields[]): number | undefined {
  const after = headers.get("retry-after") || undefined;
  const waitMs = [
    Number(headers.get("retry-after-ms") ?? undefined),
    Number(after) * 1000,
    Date.parse(after ?? "") - Date.now(),
    ...details.map(({ retryDelay }) => Number.parseFloat(String(retryDelay)) * 1000),
  ].find(Number.isFinite);
  return waitMs === undefined ? undefined : Math.max(0, waitMs);
}
