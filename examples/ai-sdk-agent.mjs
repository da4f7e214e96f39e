// An agent on the Vercel AI SDK, for `modelrig simulate --agent examples/ai-sdk-agent.mjs`.
// It needs `npm install ai @ai-sdk/openai-compatible`.
// It reads AGENT_MODEL, AGENT_MAX_TOKENS, OPENAI_BASE_URL and OPENAI_API_KEY.
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";

const { AGENT_MODEL, AGENT_MAX_TOKENS = 1_000, OPENAI_BASE_URL = "https://api.openai.com/v1", OPENAI_API_KEY } = process.env;
if (!AGENT_MODEL) throw new Error("Set AGENT_MODEL to the name of a model.");
const provider = createOpenAICompatible({ name: "openai", baseURL: OPENAI_BASE_URL, apiKey: OPENAI_API_KEY });

export default async function agent({ prompt, system, tools, signal }) {
  const { text } = await generateText({
    model: provider(AGENT_MODEL),
    system,
    prompt,
    // The scenario's make-believe tools take the place of your real ones.
    tools: Object.fromEntries(
      tools.map(({ name, description, inputSchema, run }) => [
        name,
        tool({ description, inputSchema: jsonSchema(inputSchema), execute: (args) => run(args) }),
      ]),
    ),
    stopWhen: stepCountIs(8),
    maxOutputTokens: Number(AGENT_MAX_TOKENS),
    abortSignal: signal,
  });
  return text;
}
