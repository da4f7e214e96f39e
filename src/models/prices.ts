import type { Target, Tokens } from "./adapter.js";
import type { Price } from "./model.js";
import { vendorName } from "./model-traits.js";
import type { ProfileName } from "./providers.js";

interface Tariff extends Price {
  /** The share of the input price that a cached token costs. Where it isn't known, the full price. */
  cacheRead?: number;
  longPrompt?: { pastTokens: number; price: Price };
}

const CACHE_WRITE_TIMES = 1.25;
const usd = (input: number, output: number, cacheRead = 0.1): Tariff => ({ input, output, cacheRead });
const past = (pastTokens: number, input: number, output: number) => ({
  longPrompt: { pastTokens, price: { input, output } },
});

/** OpenAI's rule since GPT-5.4: past 272,000 tokens, input costs double and output half as much again. */
const gpt = (input: number, output: number) => ({ ...usd(input, output), ...past(272_000, input * 2, output * 1.5) });
/** On Bedrock and Vertex, for an endpoint that keeps a call within one region or group of regions. */
const REGIONAL_TIMES = 1.1;

// Exact names only: a price guessed from a similar name would be reported as a fact.
const TARIFFS: Partial<Record<ProfileName, Record<string, Tariff>>> = {
  anthropic: {
    "claude-haiku-5-5": { ...usd(0.1, 0.5), ...past(100_000, 0.5, 2.5) },
    "claude-haiku-4-5": usd(1, 5),
    "claude-sonnet-5-6": usd(2, 10),
    "claude-sonnet-5-5": usd(2, 10),
    "claude-opus-5-6": usd(4, 20),
    "claude-opus-5-5": usd(4, 20),
    "claude-fable-5-2": usd(8, 40),
    "claude-fable-5-1": usd(10, 50, 0.025),
    "claude-sonnet-5": usd(2, 10),
    "claude-sonnet-4-6": usd(3, 15),
    "claude-sonnet-4-5": usd(3, 15),
    "claude-opus-5": usd(5, 25),
    "claude-opus-4-8": usd(5, 25),
    "claude-opus-4-7": usd(5, 25),
    "claude-opus-4-6": usd(5, 25),
    "claude-opus-4-5": usd(5, 25),
    "claude-fable-5": usd(10, 50),
  },
  openai: {
    "gpt-6-astra": gpt(10, 50),
    "gpt-6-sol": gpt(2, 10),
    "gpt-6-luna": gpt(0.1, 0.5),
    "gpt-5.6": gpt(4, 20),
    "gpt-5.6-sol": gpt(4, 20),
    "gpt-5.6-terra": gpt(2, 12),
    "gpt-5.6-luna": gpt(0.2, 1.2),
    "gpt-5.5": gpt(5, 30),
    "gpt-5.4": gpt(2.5, 15),
    "gpt-5.4-mini": usd(0.75, 4.5),
    "gpt-5.4-nano": usd(0.2, 1.25),
    "gpt-5": usd(1.25, 10),
    "gpt-5-mini": usd(0.25, 2),
    "gpt-5-nano": usd(0.05, 0.4),
    "gpt-4.1": usd(2, 8, 0.25),
    "gpt-4o-mini": usd(0.15, 0.6, 0.5),
    o3: usd(2, 8, 0.25),
  },
};

const SNAPSHOT_DATE = /-(?:\d{8}|\d{4}-\d\d-\d\d)$/;

export function findTariff({ model, endpoint }: Target): Tariff | undefined {
  const { config, profile, profileName, region } = endpoint;
  const names = [model, vendorName(endpoint, model)].flatMap((name) => [name, name.replace(SNAPSHOT_DATE, "")]);
  const findIn = (table: Record<string, Tariff> = {}) => table[names.find((name) => Object.hasOwn(table, name)) ?? ""];
  const stated = findIn(config.prices);
  if (stated) return stated;
  const listed = findIn(TARIFFS[profile.vendor ?? profileName]);
  const isRegional = profile.platform?.startsWith("bedrock")
    ? !/(?:^|\/)global\./.test(model)
    : profile.platform === "vertex" && region !== "global";
  if (listed) return isRegional ? scaled(listed, REGIONAL_TIMES) : listed;
  if (profile.platform) return undefined;
  // A loopback endpoint with a key may be a gateway to a paid model, and Ollama relays its cloud models.
  const isFree = endpoint.profile.selfHosted ? !/[:-]cloud$/.test(model) : endpoint.isLoopback && !endpoint.key;
  return isFree ? { input: 0, output: 0 } : undefined;
}

/** `null` when the price isn't known, or when a paid model's server counted no tokens. */
export function costUsd(tariff: Tariff | undefined, tokens: Tokens): number | null {
  if (!tariff) return tokens.costUsd ?? null;
  if (tokens.input === 0) return tariff.input === 0 && tariff.output === 0 ? 0 : null;
  const { cacheRead = 1, longPrompt } = tariff;
  const { input, output } = longPrompt && tokens.input > longPrompt.pastTokens ? longPrompt.price : tariff;
  const billedInput = tokens.input + tokens.cacheRead * (cacheRead - 1) + tokens.cacheWrite * (CACHE_WRITE_TIMES - 1);
  return (billedInput * input + tokens.output * output) / 1e6;
}

function scaled({ input, output, cacheRead, longPrompt }: Tariff, times: number): Tariff {
  const long =
    longPrompt && past(longPrompt.pastTokens, longPrompt.price.input * times, longPrompt.price.output * times);
  return { input: input * times, output: output * times, cacheRead, ...long };
}
