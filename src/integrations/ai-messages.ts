// Reads and rewrites the Vercel AI SDK's messages.
import type { LanguageModelMiddleware, ModelMessage, ToolResultPart } from "ai";
import { type Happening, SPEAKERS } from "../session/read-messages.js";
import { readError } from "./ai-errors.js";
import { readSaid } from "./review-history.js";

/** A message as a model gets it. A tool gets a `ModelMessage`. */
export type PromptMessage = Parameters<
  NonNullable<LanguageModelMiddleware["transformParams"]>
>[0]["params"]["prompt"][number];
export type Message = ModelMessage | PromptMessage;

/** As in the SDK, only the last message answers, and only its first answer for a call. The SDK checks the signature. */
export function isApproved(toolCallId: string, messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  const requests = messages
    .flatMap(listParts)
    .flatMap((part) =>
      part.type === "tool-approval-request" && part.toolCallId === toolCallId ? part.approvalId : [],
    );
  // Once the call has a result, its approval is spent, and a new call with the same id is another call.
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId)) return false;
  const answer = last.content.find(
    (part) => part.type === "tool-approval-response" && requests.includes(part.approvalId),
  );
  return answer?.type === "tool-approval-response" && answer.approved === true;
}

type Part = Exclude<Message["content"], string>[number];

function listParts({ content }: Message): Part[] {
  return typeof content === "string" ? [] : content;
}

export function listResults(message: Message): ToolResultPart[] {
  return listParts(message).filter((part) => part.type === "tool-result") as ToolResultPart[];
}

export function read(message: Message): Happening[] {
  const used = listParts(message).flatMap((part): Happening | [] => {
    if (part.type === "tool-call") return { kind: "call", id: part.toolCallId, tool: part.toolName, args: part.input };
    if (part.type !== "tool-result") return [];
    const { toolCallId: callId, toolName: tool, output } = part;
    if (output.type === "error-text") return { kind: "result", callId, tool, content: readError({ output }) };
    if (output.type !== "execution-denied") return { kind: "result", callId, tool, content: output.value };
    return output.reason ? { kind: "result", callId, tool, content: output.reason } : [];
  });
  return message.role === "tool" ? used : [...readSaid(SPEAKERS[message.role], message.content), ...used];
}

export function replaceResult<Each extends Message>(message: Each, callId: string, value: string): Each {
  const content = listParts(message).map((part) =>
    part.type === "tool-result" && part.toolCallId === callId ? { ...part, output: { type: "text", value } } : part,
  );
  return { ...message, content };
}
