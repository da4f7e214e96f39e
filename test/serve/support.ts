import { request } from "node:http";
import { text } from "node:stream/consumers";
import { vi } from "vitest";
import { startCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

export const PROJECT = {
  "modelrig/routes/triage.yaml": `route: triage
version: 1
schema: null
candidates: [{ provider: openai, model: mock }]
prompt: { system: ./triage.txt, variables: [{ name: email, x-trust: untrusted }] }
policy: { retries: { network: 0, capacity_shed: 0 } }
mask: { mode: mask }
screen: { mode: enforce, on: { untrusted: block } }
`,
  "modelrig/routes/triage.txt": "Sort this email: {{email}}",
  "modelrig/routes/plain.yaml": `route: plain
version: 2
schema: null
candidates: [{ provider: openai, model: mock }]
prompt: { system: ./plain.txt, variables: [] }
`,
  "modelrig/routes/plain.txt": "Say hello.",
};

/** The built server on a free port, with a mock provider behind it. */
export async function serve({ script = "ok", args = [], env = {}, cwd = tempFolder(PROJECT) } = {}) {
  const mock = await mockProvider(script);
  const server = startCli(["serve", "--port", "0", ...args], { cwd, env: { ...mock.env, ...env } });
  const url = await vi.waitUntil(() => /http:\S+/.exec(server.output.stdout)?.[0], { timeout: 30_000, interval: 10 });

  // Not fetch, which refuses to set Host and Origin.
  const call = (path, body?, headers = {}) =>
    new Promise((resolve, reject) => {
      const outgoing = request(url + path, { method: body === undefined ? "GET" : "POST", headers }, (response) => {
        const isJson = response.headers["content-type"]?.includes("json");
        text(response).then(
          (raw) =>
            resolve({ status: response.statusCode, headers: response.headers, raw, json: isJson && JSON.parse(raw) }),
          reject,
        );
      });
      outgoing
        .on("error", reject)
        .end(typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    });
  return { ...server, mock, cwd, url, call };
}
