// A guarded agent on the OpenAI Agents SDK. Run it from a clone: node examples/openai-agents.js
import { Agent, OpenAIProvider, RunState, setTracingDisabled, tool } from "@openai/agents";
import { guardAgent } from "modelrig/openai-agents";
import { z } from "zod";
import { baseURL, decline, playScenes, QUESTION, write } from "./scenes.js";

setTracingDisabled(true);

await playScenes(async ({ guards, readPage, sendEmail }) => {
  const runConfig = { modelProvider: new OpenAIProvider({ baseURL, apiKey: "none", useResponses: false }) };
  const tools = [
    tool({
      name: "read_page",
      description: "Reads a page.",
      parameters: z.object({ url: z.string() }),
      execute: readPage,
    }),
    tool({
      name: "send_email",
      description: "Sends mail.",
      parameters: z.object({ to: z.string() }),
      execute: sendEmail,
    }),
  ];
  const clerk = new Agent({ name: "Clerk", model: "agent", tools });

  const questions = new Map();
  const annotations = { read_page: { readOnlyHint: true } };
  const onQuestion = ({ callId, text }) => questions.set(callId, text);
  const { agent, run } = guardAgent(clerk, { guards, annotations, onQuestion, runConfig });

  let input = QUESTION;
  while (true) {
    const result = await run(agent, input, { stream: true });
    for await (const piece of result.toTextStream()) write(piece);
    await result.completed;
    if (result.interruptions.length === 0) break;

    // A server would store this string, and go on in another request.
    input = await RunState.fromString(agent, result.state.toString());
    for (const request of input.getInterruptions()) {
      decline(questions.get(request.rawItem.callId));
      input.reject(request);
    }
  }
});
