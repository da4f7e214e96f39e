import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { isRecord, parseJson, stringifyJson } from "../../src/base/json.js";
import { createModels } from "../../src/models/create-models.js";
import { ANTHROPIC } from "./mock-provider-anthropic.js";
import { OPENAI, RESPONSES } from "./mock-provider-openai.js";
import { amazonEvent, throughPlatform } from "./mock-provider-platforms.js";
import { nextStep, type Script } from "./scripted-model.js";

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever JSON was sent
export type Wire = any;

/** What the server does with one call. A string is short for `{ text }`. */
export interface MockStep {
  text?: string;
  /** Short for `text: JSON.stringify(json)`. */
  json?: unknown;
  /** `name` is as the request spelled it. */
  toolCalls?: { name: string; args?: unknown; id?: string }[];
  thinking?: string;
  stop?: "length" | "refusal";
  /** The category of a refusal by Claude. */
  category?: string;
  inputTokens?: number;
  outputTokens?: number;
  /** Fails with this status, in the vendor's error format. */
  status?: number;
  error?: { code?: string; param?: string; message?: string };
  /** Sent as it is, in place of the vendor's format. */
  body?: unknown;
  headers?: Record<string, string>;
  delayMs?: number;
  /** Closes the connection with no answer. */
  drop?: boolean;
  /** For a streamed call: the characters in each event. Default: 5. */
  pieceChars?: number;
  /** For a streamed call: awaited before each event, and given it. `end` and `drop` stop the stream there. */
  beforeEvent?(event: Wire): undefined | "end" | "drop" | Promise<unknown>;
  /** For a streamed call: sent in place of the vendor's events. */
  events?: unknown[];
  /** Never answers. */
  hang?: boolean;
}

export interface MockRequest {
  api: keyof typeof VENDORS;
  /** The cloud platform that the path belongs to. */
  platform?: string;
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Wire;
  system: string;
  /** Every message's text and tool results, joined by line breaks. The system prompt isn't in it. */
  text: string;
  /** The names of the declared tools. */
  tools: string[];
  /** The output schema, when one was sent natively. */
  schema: Wire;
  /** Why the vendor would have answered 400. The script never saw such a request. */
  rejected?: string;
}

export const MOCK_KEY = "mock-key";
const VENDORS = { anthropic: ANTHROPIC, openai: OPENAI, responses: RESPONSES };

/**
 * A loopback server that speaks the vendors' APIs and their platforms', streams when asked, rejects what the vendors reject, and closes when the test ends.
 *
 *     const mock = await mockProvider(({ text, schema }) => (schema ? { json: verdict } : text.includes("x") ? "yes" : "no"));
 *     await runCli(["eval", "--model", "openai/mock"], { env: mock.env });
 *     await mock.models("anthropic/claude-haiku-5-5").complete(request);
 */
export async function mockProvider(...parameters: Parameters<typeof startMockProvider>) {
  const mock = await startMockProvider(...parameters);
  onTestFinished(mock.close);
  return mock;
}

/** The same, for `beforeAll`: the caller closes it. `key: null` makes a server that asks for no key. */
export async function startMockProvider(
  script: Script<string | MockStep, MockRequest> = "ok",
  { key = MOCK_KEY }: { key?: string | null } = {},
) {
  const requests: MockRequest[] = [];
  let answered = 0;

  const server = createServer(async (incoming, response) => {
    const { url: path = "", headers } = incoming;
    const raw = await readText(incoming).catch(() => "");
    const { platform, body, refusal } = throughPlatform({ path, headers, raw, body: parseJson(raw) }, key);
    const isClaude = /\/v1\/messages(?:\?|$)/.test(path) || platform === "bedrock" || platform === "vertex";
    const api = isClaude ? "anthropic" : /\/responses(?:\?|$)/.test(path) ? "responses" : "openai";
    const vendor = VENDORS[api];

    async function decide(): Promise<MockStep> {
      if (api === "openai" && !/\/chat\/completions(?:\?|$)/.test(path)) return { status: 404 };
      if (!isRecord(body) || !Array.isArray(api === "responses" ? body.input : body.messages)) return { status: 400 };
      const request: MockRequest = { api, platform, path, headers, raw, body, ...vendor.read(body) };
      requests.push(request);
      const hasKey = headers.authorization === `Bearer ${key}` || headers["x-api-key"] === key;
      if (refusal || (key && !platform && !hasKey)) return refusal ?? { status: 401 };
      request.rejected = vendor.problem(request);
      if (request.rejected) return { status: 400, error: { message: request.rejected } };
      return nextStep(script, request, answered++);
    }

    const step = await decide();
    if (step.delayMs) await delay(step.delayMs, undefined, { ref: false });
    if (step.hang) return;
    if (step.drop) return void response.destroy();
    const status = step.status ?? 200;
    const text = step.json === undefined ? (step.text ?? "") : stringifyJson(step.json);
    const toolCalls = (step.toolCalls ?? []).map((call, n) => ({ id: `call_${answered}_${n}`, args: {}, ...call }));
    const counts = { inputTokens: Math.ceil(raw.length / 4), outputTokens: Math.ceil(text.length / 4) };
    const sent =
      step.body ??
      (status === 200 ? vendor.reply({ ...counts, ...step, text, toolCalls }, body) : vendor.error(status, step.error));
    if (status === 200 && body.stream && !step.body) {
      const split = (whole = "") => whole.match(new RegExp(`.{1,${step.pieceChars ?? 5}}`, "gsu")) ?? [];
      const isAmazon = platform === "bedrock";
      response.writeHead(200, {
        "content-type": isAmazon ? "application/vnd.amazon.eventstream" : "text/event-stream",
      });
      for (const event of step.events ?? vendor.events(sent, split, body)) {
        const order = await step.beforeEvent?.(event);
        if (order === "drop") return void response.destroy();
        if (order === "end") break;
        const data = typeof event === "string" ? event : stringifyJson(event);
        const frame = isAmazon ? amazonEvent(data) : `${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`;
        await new Promise((resolve) => response.write(frame, resolve));
      }
      return void response.end();
    }
    const isPage = typeof sent === "string";
    response.writeHead(status, { "content-type": isPage ? "text/html" : "application/json", ...step.headers });
    response.end(isPage ? sent : stringifyJson(sent));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env: Record<string, string> = {
    ANTHROPIC_BASE_URL: url,
    OPENAI_BASE_URL: `${url}/v1`,
    ...(key && { ANTHROPIC_API_KEY: key, OPENAI_API_KEY: key }),
  };
  return {
    url,
    /** Points the providers `anthropic` and `openai` here. */
    env,
    requests,
    models: createModels({ env }),
    async close() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
