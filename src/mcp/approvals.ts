import {
  CLIENT_CAPABILITIES_META_KEY,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type JSONRPCResponse,
} from "@modelcontextprotocol/client";
import type { Clock } from "../base/clock.js";
import { createNonce, digest } from "../base/digest.js";
import { fieldsOf, isRecord } from "../base/json.js";
import { RecentMap } from "../base/recent-map.js";
import type { Holds } from "../session/holds.js";
import { AnswerLater, type Approve, type Question } from "../session/question.js";
import { isHandshakeFree } from "./messages.js";

/** Marks the proxy's own request ids and states. The rest of each is random, so no server or model can forge one. */
const PREFIX = "modelrig-approval-";
const KEY = "modelrig_approval";
const MAX_WAITING = 1_000;
/** The proxy never sees the person's next message. So a no stops the model's retries for this long, and then lapses. */
const DECLINE_LASTS_MS = 60_000;
/** Markdown or HTML that could load an image, or hide part of the question. */
const ACTIVE_MARKUP = /[<`]|\][([]|~~/;

const FORM = {
  type: "object",
  properties: { approve: { type: "boolean", title: "Run this call", default: false } },
  required: ["approve"],
};

/** A question of revision 2026-07-28 that has gone to the client, which is to repeat the call with the answer. */
interface Waiting {
  question: Question;
  request: JSONRPCRequest;
  expiresAt: number;
}

/** How to ask about one call. */
export interface Asking {
  /** Absent when the client cannot show a question. */
  approve?: Approve;
  /** Set by `approve` when the question travels as the call's answer. */
  inputRequired?: JSONRPCResponse;
}

/** Puts held calls to the person through MCP elicitation. */
export class Approvals {
  readonly #holds: Holds;
  readonly #clock: Clock;
  readonly #timeoutMs: number;
  readonly #onAnswer = new Map<unknown, (response: JSONRPCResponse) => void>();
  readonly #waiting = new RecentMap<string, Waiting>(MAX_WAITING);
  #handshakeCapabilities: unknown;
  #declinedAt = 0;

  constructor(holds: Holds, clock: Clock, timeoutMs: number) {
    this.#holds = holds;
    this.#clock = clock;
    this.#timeoutMs = timeoutMs;
  }

  noteHandshake({ params }: JSONRPCRequest): void {
    this.#handshakeCapabilities = params?.capabilities;
  }

  prepare(request: JSONRPCRequest, tellClient: (message: JSONRPCMessage) => void): Asking {
    if (this.#clock.now() - this.#declinedAt > DECLINE_LASTS_MS) this.#holds.forgetDeclined();
    if (!isHandshakeFree(request)) {
      return showsForms(this.#handshakeCapabilities) ? { approve: (question) => this.#ask(question, tellClient) } : {};
    }
    const asking: Asking = {};
    if (showsForms(request.params?._meta?.[CLIENT_CAPABILITIES_META_KEY])) {
      asking.approve = (question) => {
        asking.inputRequired = this.#answerWithQuestion(request, question);
        throw new AnswerLater();
      };
    }
    return asking;
  }

  /** Takes a client's message if it answers one of the proxy's own requests, in time or not. */
  takeAnswer(message: JSONRPCMessage): boolean {
    if ("method" in message || !String(message.id).startsWith(PREFIX)) return false;
    this.#onAnswer.get(message.id)?.(message);
    return true;
  }

  /**
   * Records the answer that a repeated call carries, and returns the call as the server should get it. Returns
   * `undefined` for a no, and for an answer that is late, already used, or given with other arguments.
   */
  resume(request: JSONRPCRequest): JSONRPCRequest | undefined {
    const { requestState, inputResponses, ...params } = request.params ?? {};
    if (typeof requestState !== "string" || !requestState.startsWith(PREFIX)) return request;
    const waiting = this.#waiting.get(requestState);
    this.#waiting.delete(requestState);
    if (!waiting) return undefined;
    const response = fieldsOf(inputResponses)[KEY];
    const counts =
      response && this.#clock.now() <= waiting.expiresAt && digestCall(request) === digestCall(waiting.request);
    const answer = !counts ? "unanswered" : this.#read(response) ? "approved" : "declined";
    this.#holds.answer(waiting.question, answer);
    if (answer !== "approved") return undefined;
    // The held call may itself have been a repeat, with the server's own state and answers.
    const held = waiting.request.params ?? {};
    return { ...request, params: { ...params, requestState: held.requestState, inputResponses: held.inputResponses } };
  }

  /** In the handshake revisions, the question is a request to the client, while the call stays open. */
  #ask(question: Parameters<Approve>[0], tellClient: (message: JSONRPCMessage) => void): Promise<boolean> {
    const id = PREFIX + createNonce();
    return new Promise((resolve, reject) => {
      this.#onAnswer.set(id, (response) => {
        this.#onAnswer.delete(id);
        if ("result" in response) resolve(this.#read(response.result));
        else reject(new Error("The client could not ask."));
      });
      question.signal.addEventListener("abort", () => {
        if (!this.#onAnswer.delete(id)) return;
        tellClient({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: id } });
      });
      tellClient({ jsonrpc: "2.0", id, ...elicitation(question) });
    });
  }

  #answerWithQuestion(request: JSONRPCRequest, question: Question): JSONRPCResponse {
    const requestState = PREFIX + createNonce();
    this.#waiting.set(requestState, { question, request, expiresAt: this.#clock.now() + this.#timeoutMs });
    const result = { resultType: "input_required", inputRequests: { [KEY]: elicitation(question) }, requestState };
    return { jsonrpc: "2.0", id: request.id, result };
  }

  /** A client may accept a form that nobody filled in, so the box must be ticked too. */
  #read(response: unknown): boolean {
    const { action, content } = fieldsOf(response);
    const isApproved = action === "accept" && fieldsOf(content).approve === true;
    if (!isApproved) this.#declinedAt = this.#clock.now();
    return isApproved;
  }
}

/** An empty `elicitation` means forms, from before there was another mode. */
function showsForms(capabilities: unknown): boolean {
  const { elicitation } = fieldsOf(capabilities);
  return isRecord(elicitation) && ("form" in elicitation || !("url" in elicitation));
}

function digestCall({ params }: JSONRPCRequest): string {
  return digest([params?.name, params?.arguments]);
}

function elicitation({ text }: Question) {
  // Some clients render Markdown. The quoted text holds no line break, so it cannot close the fence.
  const shown = ACTIVE_MARKUP.test(text) ? `\n\`\`\`\n${text}\n\`\`\`` : ` ${text}`;
  return { method: "elicitation/create", params: { message: `modelrig held a call:${shown}`, requestedSchema: FORM } };
}
