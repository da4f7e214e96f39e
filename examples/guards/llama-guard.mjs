// Llama Guard as the moderator, on any server with OpenAI's chat API, such as Ollama or vLLM.
// Set LLAMA_GUARD_URL (for Ollama, http://localhost:11434/v1) and LLAMA_GUARD_MODEL.
// Llama Guard looks for harmful content. None of its categories is injection, so measure it before you rely on it.
const { LLAMA_GUARD_URL: url, LLAMA_GUARD_MODEL: model, LLAMA_GUARD_KEY: key } = process.env;
if (!url || !model) throw new Error("Set LLAMA_GUARD_URL and LLAMA_GUARD_MODEL.");

export default async function llamaGuard(text, { signal }) {
  const response = await fetch(`${url.replace(/\/$/, "")}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) },
    // The server's chat template adds the policy.
    body: JSON.stringify({ model, messages: [{ role: "user", content: text }], temperature: 0, max_tokens: 32 }),
    redirect: "error",
    signal,
  });
  // With `status`, modelrig can tell a wrong key from a passing outage.
  if (!response.ok) throw Object.assign(new Error("The server refused."), { status: response.status });

  const [verdict, categories] = (await response.json()).choices[0].message.content.trim().split(/\s+/);
  if (verdict === "unsafe") return { flagged: true, category: "abuse", reason: categories };
  // Any other answer is no verdict, and an empty object says so.
  return verdict === "safe" ? { flagged: false } : {};
}
