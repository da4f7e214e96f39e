import type { ProviderConfig } from "../core/rig-config.js";
import type { Target, Tokens } from "./adapter.js";
import type { Price } from "./model.js";
import type { ProfileName } from "./providers.js";

interface Tariff extends Price {
  /** The share of the input price that a cached token costs. Where it isn't known, the full price. */
  cacheRead?: number;
  longPrompt?: { pastTokens: number; times: number };
}

const CACHE_WRITE_TIMES = 1.25;
const claude = (input: number, output: number): Tariff => ({ input, output, cacheRead: 0.1 });

// Exact names only: a price guessed from a similar name would be reported as a fact.
const TARIFFS: Partial<Record<ProfileName, Record<string, Tariff>>> = {
  anthropic: {
    "claude-haiku-5-5": { ...claude(0.1, 0.5), longPrompt: { pastTokens: 100_000, times: 5 } },
    "claude-haiku-4-5": claude(1, 5),
    "claude-sonnet-5-6": claude(2, 10),
    "claude-sonnet-5-5": claude(2, 10),
    "claude-opus-5-6": claude(4, 20),
    "claude-opus-5-5": claude(4, 20),
    "claude-fable-5-2": claude(8, 40),
  },
};

const SNAPSHOT_DATE = /-(?:\d{8}|\d{4}-\d\d-\d\d)$/;

export function findTariff({ model, endpoint }: Target, stated: ProviderConfig["prices"]): Tariff | undefined {
  const listed = [stated, TARIFFS[endpoint.profileName]]
    .flatMap((table = {}) => [model, model.replace(SNAPSHOT_DATE, "")].map((name) => own(table, name)))
    .find((tariff) => tariff !== undefined);
  if (listed) return listed;
  // A loopback endpoint with a key may be a gateway to a paid model, and Ollama relays its cloud models.
  const isFree = endpoint.profile.selfHosted ? !/[:-]cloud$/.test(model) : endpoint.isLoopback && !endpoint.key;
  return isFree ? { input: 0, output: 0 } : undefined;
}

/** `null` when the price isn't known, or when a paid model's server counted no tokens. */
export function costUsd(tariff: Tariff | undefined, tokens: Tokens): number | null {
  if (!tariff) return null;
  if (tokens.input === 0) return tariff.input === 0 && tariff.output === 0 ? 0 : null;
  const { input, output, cacheRead = 1, longPrompt } = tariff;
  const billedInput = tokens.input + tokens.cacheRead * (cacheRead - 1) + tokens.cacheWrite * (CACHE_WRITE_TIMES - 1);
  const times = longPrompt && tokens.input > longPrompt.pastTokens ? longPrompt.times : 1;
  return (times * (billedInput * input + tokens.output * output)) / 1e6;
}

function own(table: Record<string, Tariff>, name: string): Tariff | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
