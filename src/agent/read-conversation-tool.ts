import type { AgentTool } from "./agent-tool.js";
import { type Conversation, checkConversation, type Entry, holdsUnscreened, storedTexts } from "./conversation.js";

/**
 * `read_conversation`: what was said in another conversation. `load` decides which ones this caller may read.
 * It isn't screened, so it serves nothing from outside: no result, and no answer written after an unscreened one.
 */
export function readConversationTool(
  load: (id: string) => Conversation | undefined | Promise<Conversation | undefined>,
): AgentTool {
  return {
    name: "read_conversation",
    description: "Reads what was said in an earlier conversation.",
    inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
    annotations: { readOnlyHint: true, openWorldHint: false },
    secondHand: true,
    async run({ id }) {
      const conversation = await load(String(id));
      if (!conversation) throw new Error("There is no such conversation.");
      const { entries } = checkConversation(conversation);
      const unscreenedAt = entries.findIndex(holdsUnscreened);
      return entries.flatMap((entry, at) => linesOf(entry, unscreenedAt >= 0 && at > unscreenedAt)).join("\n");
    },
  };
}

function linesOf(entry: Entry, followsUnscreened: boolean): string[] {
  if (entry.role === "user") return [`User: ${entry.text}`];
  if (entry.role === "blocked") return ["[A message was blocked.]"];
  if (entry.role !== "assistant") {
    return storedTexts(entry).map(({ mark }) => `[A result was ${mark === "withheld" ? "withheld" : "left out"}.]`);
  }
  if (entry.text === "") return [];
  return [followsUnscreened ? "[An answer was left out: it follows unchecked text.]" : `Assistant: ${entry.text}`];
}
