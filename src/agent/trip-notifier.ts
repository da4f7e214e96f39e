import { type Clock, systemClock } from "../core/clock.js";
import { type Log, stderrLog } from "../core/log.js";
import type { Trip } from "../guard/tool-session.js";

/** Names only, so it is safe to send anywhere. */
export interface InjectionEvent {
  name: `agents:injection-suspected:${string}`;
  time: string;
  agentId: string;
  conversationId?: string;
  tool: string;
  /** The model had read the result before the flag came. */
  late: boolean;
}

export const DEFAULT_AGENT_ID = "agent";

interface Audience {
  agentId?: string;
  onEvent?(event: InjectionEvent): unknown;
  clock?: Clock;
  log?: Log;
}

/** Sends one event, for the first trip. A listener that fails must not undo the stop, so it is only logged. */
export function tripNotifier(audience: Audience, conversationId?: string) {
  const { agentId = DEFAULT_AGENT_ID, onEvent, clock = systemClock, log = stderrLog } = audience;
  let sending: Promise<void> | undefined;

  async function send({ tool, late }: Trip): Promise<void> {
    const time = new Date(clock.now()).toISOString();
    try {
      await onEvent?.({ name: `agents:injection-suspected:${agentId}`, time, agentId, conversationId, tool, late });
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
