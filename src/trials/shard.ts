import type { Shard } from "../report/report.js";

/** Deals cases out in turn, so that shards get alike mixes. */
export function inShard<Case>(cases: readonly Case[], shard: Shard | undefined): readonly Case[] {
  return shard ? cases.filter((_, position) => position % shard.count === shard.index - 1) : cases;
}

/** Puts the cases of complete shards, given in order, back into their first order. */
export function unshard<Case>(shards: readonly (readonly Case[])[]): Case[] {
  const rounds = Math.max(0, ...shards.map(({ length }) => length));
  return Array.from({ length: rounds }, (_, round) => shards.flatMap((cases) => cases.slice(round, round + 1))).flat();
}
