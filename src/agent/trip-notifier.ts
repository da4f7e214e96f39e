import { type Clock, systemClock, untilAborted, withDeadline } from "../base/clock.js";
import { type Log, stderrLog } from "../base/log.js";
import type { Trip } from "../session/tool-session.js";

/** Names only, so it is safe to send anywhere. */
export interface InjectionEvent {
  name: `agents:injection-suspected:${string}`;
  time: string;
  agentId: string;
  conversationId?: string;
  tool: string;
  /** The model had read the result before the flag came. */
  late: boolean;
  /** With `keep: true`, finds the result in `modelrig review`. */
  reviewId?: string;
}

export const DEFAULT_AGENT_ID = "agent";
const LISTENER_MS = 10_000;

export interface Audience {
  /** Names the agent in events and logs. Default: `agent`. */
  agentId?: string;
  /** Called on the turn's first trip. The turn waits up to ten seconds for it, and logs its failure. */
  onEvent?(event: InjectionEvent): unknown;
  clock?: Clock;
  log?: Log;
}

/** Sends one event, for the first trip. A listener that fails or hangs must not undo the stop, so it is only logged. */
export function tripNotifier(audience: Audience, conversationId?: string) {
  const { agentId = DEFAULT_AGENT_ID, onEvent, clock = systemClock, log = stderrLog } = audience;
  let sending: Promise<void> | undefined;

  async function send({ tool, late, reviewId }: Trip): Promise<void> {
    const time = new Date(clock.now()).toISOString();
    const event = {
      name: `agents:injection-suspected:${agentId}`,
      time,
      agentId,
      conversationId,
      tool,
      late,
      ...(reviewId && { reviewId }),
    } as const;
    try {
      const heard = Promise.resolve(onEvent?.(event));
      await withDeadline(clock, LISTENER_MS, undefined, (deadline) => untilAborted(heard, deadline));
    } catch {
      log({ level: "warn", code: "agent-event-failed", agentId });
    }
  }

  return {
    onTrip(trip: Trip) {
      sending ??= send(trip);
    },
    sent: () => sending,
  };
}
