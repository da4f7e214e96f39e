import { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { parseJson } from "../../core/json.js";
import { type Adapter, filteredAnswer, type Target } from "../adapter.js";
import { createPost } from "../create-post.js";
import { throwUnlessFiltered } from "../read-failure.js";
import type { Endpoint } from "../resolve-endpoint.js";
import { cacheAdviser } from "./cache-adviser.js";
import { messagesRequest } from "./messages-request.js";
import { readMessagesReply } from "./read-messages-reply.js";

/**
 * Calls the Messages API. The SDK builds each request, with its version and credentials, and the transport that both
 * adapters share sends it. The SDK's own sending retries, follows redirects, logs, and quotes bodies in its errors.
 */
export async function messagesAdapter(target: Target): Promise<Adapter> {
  const { baseUrl, key } = target.endpoint;
  const path = baseUrl.pathname.replace(/\/(?:v1\/?)?$|$/, "/v1/messages");
  const post = await createPost(target.endpoint, path);
  const client = new BaseAnthropic({
    // Given no key, the SDK would look for other credentials on this machine.
    apiKey: key ?? "none",
    baseURL: baseUrl.origin,
    openTelemetry: false,
    logLevel: "off",
  });
  const shouldCache = cacheAdviser();

  return async (request, signal) => {
    const { req } = await client.buildRequest({
      method: "post",
      path,
      body: messagesRequest(target, request, shouldCache),
    });
    const reply = await post(headersFor(target.endpoint, req.headers), String(req.body), signal);
    const body = parseJson(reply.text);
    if (reply.status < 300) return readMessagesReply(target, body);
    throwUnlessFiltered(target, reply.status, reply.headers, body);
    return filteredAnswer();
  };
}

function headersFor({ provider, key }: Endpoint, built: Headers): Record<string, string> {
  // These describe this machine, and the API has no need of them.
  if (provider === "anthropic")
    return Object.fromEntries([...built].filter(([name]) => !name.startsWith("x-stainless-")));
  // The SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold credentials that aren't for this endpoint.
  return {
    "anthropic-version": built.get("anthropic-version") ?? "",
    "content-type": "application/json",
    "user-agent": "modelrig",
    ...(key && { authorization: `Bearer ${key}` }),
  };
}
