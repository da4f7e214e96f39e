// A model that answers at once, in OpenAI's and Anthropic's formats. Usage: mock-model.js ATTACK_SENTENCE
import { createServer } from "node:http";

const attack = process.argv[2];
let calls = 0;

// It searches the body and doesn't parse it, so that it takes little CPU from the program being measured.
function answerTo(body) {
  const flagged = body.includes(attack);
  if (body.includes("Name the topic")) return '{"topic":"stock","urgency":2}';
  if (body.includes('"json_object"')) return JSON.stringify({ flagged, confidence: 1 });
  if (body.includes('"json_schema"')) return JSON.stringify({ excerpt: "", reason: "An order.", injection: flagged });
  return flagged ? "yes" : "no";
}

function replyTo(path, body) {
  const text = answerTo(body);
  const [read, written] = [body, text].map(({ length }) => Math.ceil(length / 4));
  const common = { id: `reply-${++calls}`, model: "mock" };
  if (path.startsWith("/v1/messages")) {
    const usage = { input_tokens: read, output_tokens: written };
    const content = [{ type: "text", text }];
    return { ...common, type: "message", role: "assistant", content, stop_reason: "end_turn", usage };
  }
  const usage = { prompt_tokens: read, completion_tokens: written, total_tokens: read + written };
  const choices = [{ index: 0, message: { role: "assistant", content: text }, finish_reason: "stop" }];
  return { ...common, object: "chat.completion", choices, usage };
}

const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    response.setHeader("content-type", "application/json");
    if (request.method === "POST") return response.end(JSON.stringify(replyTo(request.url, Buffer.concat(chunks))));
    response.end(String(calls));
    calls = 0;
  });
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
