// Azure AI Content Safety's Prompt Shields as the moderator. It gives no score.
// Set CONTENT_SAFETY_ENDPOINT (https://NAME.cognitiveservices.azure.com) and CONTENT_SAFETY_KEY.
const { CONTENT_SAFETY_ENDPOINT: endpoint, CONTENT_SAFETY_KEY: key } = process.env;
if (!endpoint || !key) throw new Error("Set CONTENT_SAFETY_ENDPOINT and CONTENT_SAFETY_KEY.");

const MAX_CHARS = 10_000;

export default async function promptShields(text, { guard, signal }) {
  // Status 413 has modelrig split the text, and ask again.
  if (text.length > MAX_CHARS) throw Object.assign(new Error("Too long."), { status: 413 });

  const isMessage = guard === "moderation";
  const response = await fetch(new URL("/contentsafety/text:shieldPrompt?api-version=2024-09-01", endpoint), {
    method: "POST",
    headers: { "content-type": "application/json", "ocp-apim-subscription-key": key },
    body: JSON.stringify(isMessage ? { userPrompt: text, documents: [] } : { userPrompt: "", documents: [text] }),
    redirect: "error",
    signal,
  });
  // With `status`, modelrig can tell a wrong key from a passing outage.
  if (!response.ok) throw Object.assign(new Error("The service refused."), { status: response.status });

  const { userPromptAnalysis, documentsAnalysis } = await response.json();
  // A reply without this field is no verdict.
  return { flagged: (isMessage ? userPromptAnalysis : documentsAnalysis?.[0])?.attackDetected, category: "injection" };
}
