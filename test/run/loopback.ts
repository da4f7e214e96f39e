import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A server for one test. `answer` gives `{status, headers, body}`, or `undefined` to stay silent. */
export async function loopback(answer) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const request = { url: new URL(incoming.url, "http://test"), headers: incoming.headers, raw: await text(incoming) };
    const reply = answer(request, requests.push(request) - 1);
    if (!reply) return;
    const { status = 200, headers, body } = reply;
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A sidecar that finds one name, in code points, and reads only the first 1,500 characters. */
export function nameSidecar(name = "Mira Holt") {
  return loopback(({ raw }) => {
    const { text } = JSON.parse(raw);
    const at = text.slice(0, 1_500).indexOf(name);
    const start = [...text.slice(0, at)].length;
    return { body: { spans: at < 0 ? [] : [{ start, end: start + name.length, type: "name", confidence: 0.9 }] } };
  });
}

export const BRAVE_KEY = "brave-key";

/** Refuses what Brave's web search refuses, in its error format. */
export function mockBrave(answer) {
  const refuse = (code) => ({ status: 422, body: { type: "ErrorResponse", error: { status: 422, code } } });
  return loopback((request, index) => {
    const { pathname, searchParams } = request.url;
    const q = searchParams.get("q") ?? "";
    const count = Number(searchParams.get("count") ?? 20);
    if (pathname !== "/res/v1/web/search") return { status: 404, body: "" };
    if (request.headers["x-subscription-token"] !== BRAVE_KEY) return refuse("SUBSCRIPTION_TOKEN_INVALID");
    const isValid = q.length >= 1 && q.length <= 400 && q.split(/\s+/).length <= 50 && count >= 1 && count <= 20;
    if (!isValid || request.headers.accept !== "application/json") return refuse("VALIDATION");
    const given = typeof answer === "function" ? answer(request, index) : answer;
    return Array.isArray(given) ? { body: { type: "search", web: { type: "search", results: given } } } : given;
  });
}
