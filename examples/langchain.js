// A guarded agent on LangChain. Run it from a clone: node examples/langchain.js
import { Command, MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { guardMiddleware } from "modelrig/langchain";
import { z } from "zod";
import { baseURL, decline, playScenes, QUESTION, write } from "./scenes.js";

// Any of these would send the run to LangSmith.
for (const name of Object.keys(process.env)) if (/^LANG(?:SMITH|CHAIN)_/.test(name)) delete process.env[name];

await playScenes(async ({ guards, readPage, sendEmail }) => {
  const model = new ChatOpenAI({ model: "agent", apiKey: "none", configuration: { baseURL } });
  const tools = [
    tool(readPage, { name: "read_page", schema: z.object({ url: z.string() }) }),
    tool(sendEmail, { name: "send_email", schema: z.object({ to: z.string() }) }),
  ];

  const middleware = [guardMiddleware({ guards, annotations: { read_page: { readOnlyHint: true } } })];
  const agent = createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });

  // Each pass could be an HTTP request of its own: the checkpointer holds the state.
  const config = { configurable: { thread_id: "1" }, streamMode: ["messages", "updates"] };
  let input = { messages: [{ role: "user", content: QUESTION }] };
  while (input) {
    const resume = {};
    for await (const [mode, event] of await agent.stream(input, config)) {
      if (mode === "messages" && event[0].type === "ai") write(event[0].text);
      for (const { id, value } of event.__interrupt__ ?? []) {
        decline(value.actionRequests[0].description);
        resume[id] = { decisions: [{ type: "reject" }] };
      }
    }
    input = Object.keys(resume).length > 0 && new Command({ resume });
  }
});
