// A guarded agent on the Vercel AI SDK. Run it from a clone: node examples/ai.js
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ToolLoopAgent, tool } from "ai";
import { guardAgent } from "modelrig/ai";
import { z } from "zod";
import { baseURL, decline, playScenes, QUESTION, write } from "./scenes.js";

await playScenes(async ({ guards, readPage, sendEmail }) => {
  const model = createOpenAICompatible({ name: "local", baseURL })("agent");
  const tools = {
    read_page: tool({ inputSchema: z.object({ url: z.string() }), execute: readPage }),
    send_email: tool({ inputSchema: z.object({ to: z.string() }), execute: sendEmail }),
  };

  const questions = new Map();
  const annotations = { read_page: { readOnlyHint: true } };
  const onQuestion = ({ callId, text }) => questions.set(callId, text);
  const agent = new ToolLoopAgent(guardAgent({ model, tools }, { guards, annotations, onQuestion }));

  // Each pass could be an HTTP request of its own: the messages are all the state there is.
  const messages = [{ role: "user", content: QUESTION }];
  while (true) {
    const result = await agent.stream({ messages });
    for await (const piece of result.textStream) write(piece);
    messages.push(...(await result.response).messages);

    const requests = (await result.content).filter(({ type }) => type === "tool-approval-request");
    if (requests.length === 0) break;
    const answers = requests.map(({ approvalId, toolCall }) => {
      decline(questions.get(toolCall.toolCallId));
      return { type: "tool-approval-response", approvalId, approved: false };
    });
    messages.push({ role: "tool", content: answers });
  }
});
