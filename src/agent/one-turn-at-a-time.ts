import type { Conversation } from "./conversation.js";

interface LiveTurn {
  conversation: Conversation;
  controller: AbortController;
  ended: Promise<unknown>;
}

const liveTurns = new Map<string, LiveTurn>();

/**
 * Stops the conversation's turn in progress, if any, and runs `work` once that one has ended.
 * The turn is registered before the first `await`, so a stop cannot fall between its start and its going live.
 */
export function oneTurnAtATime<Result>(
  conversation: Conversation,
  signal: AbortSignal | undefined,
  work: (stop: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const previous = liveTurns.get(conversation.id);
  previous?.controller.abort();
  const controller = new AbortController();
  const forward = () => controller.abort(signal?.reason);
  if (signal?.aborted) forward();
  signal?.addEventListener("abort", forward);

  const result = Promise.resolve(previous?.ended)
    .then(() => {
      // Each message may come with its own copy, read from storage before the previous turn was saved.
      if (previous) Object.assign(conversation, previous.conversation);
      return work(controller.signal);
    })
    .finally(() => {
      signal?.removeEventListener("abort", forward);
      if (liveTurns.get(conversation.id)?.controller === controller) liveTurns.delete(conversation.id);
    });
  liveTurns.set(conversation.id, { conversation, controller, ended: Promise.allSettled([result]) });
  return result;
}
