import type { InjectionEvent } from "../../agent/trip-notifier.js";
import type { RigConfig } from "../../base/rig-config.js";

const TIMEOUT_MS = 5_000;

/** Posts an event to rig.yaml's webhook, if it has one. It throws on failure, which the trip's notifier logs. */
export function eventPoster({ events }: RigConfig) {
  if (!events) return undefined;
  return async (event: InjectionEvent): Promise<void> => {
    const response = await fetch(events.webhook, {
      method: "POST",
      headers: { "content-type": "application/json" },
      // Chat services, such as Slack, take a webhook only if it has a `text`.
      body: JSON.stringify({ ...event, text: `${event.name}: content from ${event.tool} was flagged.` }),
      // The only connections are to endpoints that the user configured.
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
  };
}
