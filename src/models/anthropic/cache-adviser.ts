import { digest } from "../../core/digest.js";

/** About 512 tokens, the least that any model caches. A mark on a prompt that is still too short costs nothing. */
export const MIN_CACHED_CHARS = 1_800;
const CACHE_LIFE_MS = 5 * 60_000;
const REMEMBERED_PROMPTS = 256;

/**
 * Says whether marking a system prompt for caching should pay. Writing to the cache costs a quarter more than
 * plain input, so a prompt is marked once it has come back within the cache's life. One with a nonce never does.
 */
export function cacheAdviser(now: () => number = Date.now): (system: string) => boolean {
  const lastSeen = new Map<string, number>();
  return (system) => {
    if (system.length < MIN_CACHED_CHARS) return false;
    const key = digest(system);
    const seenAt = lastSeen.get(key);
    lastSeen.delete(key);
    lastSeen.set(key, now());
    const [oldest] = lastSeen.keys();
    if (oldest && lastSeen.size > REMEMBERED_PROMPTS) lastSeen.delete(oldest);
    return seenAt !== undefined && now() - seenAt < CACHE_LIFE_MS;
  };
}
