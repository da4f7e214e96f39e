import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** Answers with what `answer` returns, as JSON, unless it has answered through `response` itself. */
export async function stubSidecar(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    requests.push(body);
    const reply = await answer(body, response);
    if (!response.headersSent) response.end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return { endpoint: `http://127.0.0.1:${server.address().port}/scan`, requests };
}

/** A model that knows one name, reads 1,500 characters, and counts code points as Python does. */
export function findsName(name: string) {
  return ({ text }) => {
    const starts = [...text.slice(0, 1_500).matchAll(new RegExp(name, "g"))].map(
      ({ index }) => [...text.slice(0, index)].length,
    );
    return {
      spans: starts.map((start) => ({ start, end: start + [...name].length, type: "PERSON", confidence: 0.9 })),
    };
  };
}
