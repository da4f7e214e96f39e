import { isRecord, parseJson } from "../../core/json.js";
import { type Adapter, filteredAnswer, type Target } from "../adapter.js";
import { createPost } from "../create-post.js";
import { throwUnlessFiltered } from "../read-failure.js";
import { chatRequest } from "./chat-request.js";
import { readChatReply } from "./read-chat-reply.js";

/** Calls an OpenAI-compatible chat completions endpoint. */
export async function chatAdapter(target: Target): Promise<Adapter> {
  const { baseUrl, key } = target.endpoint;
  const post = await createPost(
    target.endpoint,
    baseUrl.pathname.replace(/\/(?:chat\/completions\/?)?$|$/, "/chat/completions"),
  );
  const headers = {
    "content-type": "application/json",
    "user-agent": "modelrig",
    ...(key && { authorization: `Bearer ${key}` }),
  };

  return async (request, signal) => {
    const reply = await post(headers, JSON.stringify(chatRequest(target, request)), signal);
    const body = parseJson(reply.text);
    const status = reply.status < 300 ? statusInBody(body) : reply.status;
    if (status === undefined) return readChatReply(target, body);
    throwUnlessFiltered(target, status, reply.headers, body);
    return filteredAnswer();
  };
}

/** Gateways that have already sent 200 put the failure in the body. */
function statusInBody(body: unknown): number | undefined {
  if (!isRecord(body) || !isRecord(body.error)) return undefined;
  const { code } = body.error;
  return typeof code === "number" && code >= 400 && code < 600 ? code : 502;
}
