/** What model calls consumed. */
export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** `null` when a call's price isn't known: unknown is never shown as free. */
  costUsd: number | null;
}

export const NO_USAGE: Usage = Object.freeze({ calls: 0, inputTokens: 0, outputTokens: 0, costUsd: 0 });

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
  };
}

export function sumUsage(parts: readonly Usage[]): Usage {
  return parts.reduce(addUsage, NO_USAGE);
}
