import type { InjectionEvent } from "../../agent/trip-notifier.js";
import { httpFetch } from "../../base/http.js";
import type { RigConfig } from "../../base/rig-config.js";

const TIMEOUT_MS = 5_000;
const MAX_REPLY_BYTES = 1024 * 1024;

/** Posts an event to rig.yaml's webhook, if it has one. It throws on failure, which the trip's notifier logs. */
export function eventPoster({ events }: RigConfig) {
  if (!events) return undefined;
  return async (event: InjectionEvent): Promise<void> => {
    const request = {
      method: "POST",
      headers: { "content-type": "application/json" },
      // Chat services, such as Slack, take a webhook only if it has a `text`.
      body: JSON.stringify({ ...event, text: `${event.name}: content from ${event.tool} was flagged.` }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const response = await httpFetch(events.webhook, request, { maxBytes: MAX_REPLY_BYTES, sendOnce: true });
    if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
  };
}
