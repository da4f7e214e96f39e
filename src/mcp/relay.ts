import { setImmediate as nextTick } from "node:timers/promises";
import type {
  JSONRPCMessage,
  JSONRPCNotification,
  JSONRPCRequest,
  JSONRPCResponse,
  RequestId,
  Transport,
} from "@modelcontextprotocol/client";
import { untilAborted } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import { stringifyJson } from "../base/json.js";
import type { Log } from "../base/log.js";
import { parameterHeaders } from "./http-transport.js";
import { failure, isHandshakeFree, isRequest } from "./messages.js";
import type { ProxyGuard } from "./proxy-guard.js";
import { describeFailure } from "./server-transport.js";
import { REMOVED } from "./stand-ins.js";

/** How much that the client never asked for may wait for it. Progress and log messages may fill only half. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const BYTES_TO_HOLD_A_MESSAGE = 1024;
const DISPENSABLE = new Set(["notifications/progress", "notifications/message"]);

export interface RelayOptions {
  client: Transport;
  server: Transport;
  guard: ProxyGuard;
  log: Log;
}

/** A client's request that has been neither answered nor cancelled. */
interface OpenRequest {
  request: JSONRPCRequest;
  cancel: AbortController;
  /** Takes the server's answer. It is set once the request has been sent. */
  onAnswer?(response: JSONRPCResponse): void;
  /** What the client gets. It never rejects. */
  outcome?: Promise<JSONRPCResponse>;
}

/**
 * Joins two transports. It speaks no revision of its own: what the guard lets through keeps its method, id and
 * fields, and the server's messages keep their order.
 */
export class Relay {
  readonly #options: RelayOptions;
  readonly #open = new Map<RequestId, OpenRequest>();
  /** The ends of the two queues. They never reject. */
  #toServer: Promise<unknown> = Promise.resolve();
  #toClient: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #backlogBytes = 0;
  #isDropping = false;

  constructor(options: RelayOptions) {
    this.#options = options;
    options.client.onmessage = (message) => this.#fromClient(message);
    options.server.onmessage = (message) => this.#fromServer(message);
  }

  /** Whether the client is still owed an answer. A subscription is never answered while it lasts. */
  get isBusy(): boolean {
    return (
      this.#waiting > 0 || [...this.#open.values()].some(({ request }) => request.method !== "subscriptions/listen")
    );
  }

  /** Answers every open request with this error, after whatever the server had already sent. */
  failOpenRequests(message: string): void {
    for (const open of this.#open.values()) this.#answer(open, failure(open.request.id, message));
  }

  #fromClient(message: JSONRPCMessage): void {
    if (this.#options.guard.approvals.takeAnswer(message)) return;
    if (isRequest(message)) {
      const open = { request: message, cancel: new AbortController() };
      this.#open.set(message.id, open);
      // The next message keeps its place behind this one, unless the write gate holds this one up.
      this.#toServer = this.#toServer.then(() => Promise.race([this.#forward(open), nextTick()]));
    } else if (!("method" in message && message.method === "notifications/cancelled") || this.#cancel(message)) {
      this.#toServer = this.#toServer.then(() => this.#tellServer(message));
    }
  }

  /** Returns whether the server has to be told. */
  #cancel({ params }: JSONRPCNotification): boolean {
    const open = this.#open.get(params?.requestId as RequestId);
    if (!open) return true;
    this.#open.delete(open.request.id);
    open.cancel.abort();
    return open.onAnswer !== undefined && !this.#hasOwnStream(open.request);
  }

  /** Over HTTP, revision 2026-07-28 cancels a request by closing its stream, and repeats some arguments as headers. */
  #hasOwnStream(request: JSONRPCRequest): boolean {
    return this.#options.server.hasPerRequestStream === true && isHandshakeFree(request);
  }

  async #forward(open: OpenRequest): Promise<void> {
    const { request, cancel } = open;
    open.outcome = this.#options.guard
      .answer(request, {
        signal: cancel.signal,
        send: (admitted) => this.#send(open, admitted),
        tellClient: (message) => this.#deliver(async () => message),
      })
      .catch((error) => {
        const fate = open.onAnswer ? "The server answered, but its answer is withheld" : "Not run";
        return failure(request.id, cancel.signal.aborted ? "Cancelled." : `${fate}: ${this.#explain(error)}`);
      });
    this.#answer(open, await open.outcome);
  }

  /** Resolves with the server's answer, and rejects when the request is cancelled or fails on the way. */
  #send(open: OpenRequest, request: JSONRPCRequest): Promise<JSONRPCResponse> {
    const { server, guard } = this.#options;
    const { signal } = open.cancel;
    signal.throwIfAborted();
    const answer = new Promise<JSONRPCResponse>((resolve) => {
      open.onAnswer = resolve;
    });
    const fail = (why: string) => this.#answer(open, failure(request.id, `The server ${why}.`));
    const { name, arguments: args } = request.params ?? {};
    const ownStream = this.#hasOwnStream(request) && {
      requestSignal: signal,
      headers:
        request.method === "tools/call"
          ? parameterHeaders(guard.descriptions.definitionOf(name).inputSchema, args)
          : undefined,
    };
    server
      .send(request, { ...ownStream, onRequestStreamEnd: () => fail("ended its reply with no answer") })
      .catch((error) => fail(describeFailure(error)));
    return untilAborted(answer, signal);
  }

  #fromServer(message: JSONRPCMessage): void {
    if ("method" in message || message.id === undefined) {
      this.#passOn(message);
      return;
    }
    // Some servers turn the id 1 into "1". Some clients accept that, so no other answer may reach the client.
    const { id } = message;
    const open = this.#open.get(id) ?? this.#open.get(typeof id === "string" ? Number(id) : String(id));
    if (!open?.onAnswer) return;
    const { request, onAnswer } = open;
    this.#open.delete(request.id);
    if (request.method === "initialize" && "result" in message) {
      this.#options.server.setProtocolVersion?.(String(message.result.protocolVersion));
    }
    const screen = () => onAnswer({ ...message, id: request.id });
    // Results are checked side by side. A listing takes its turn, so that a `list_changed` before it cannot undo it.
    const takesTurn = request.method === "tools/list";
    if (!takesTurn) screen();
    this.#deliver(async () => {
      if (takesTurn) screen();
      return open.outcome;
    });
  }

  /** Queues a message that answers no request of the client's, unless too many are waiting. */
  #passOn(message: JSONRPCMessage): void {
    const bytes = Buffer.byteLength(stringifyJson(message)) + BYTES_TO_HOLD_A_MESSAGE;
    const limit = "method" in message && DISPENSABLE.has(message.method) ? MAX_BACKLOG_BYTES / 2 : MAX_BACKLOG_BYTES;
    if (this.#backlogBytes === 0) this.#isDropping = false;
    if (this.#backlogBytes >= limit) {
      if (!this.#isDropping) this.#options.log({ level: "warn", code: "proxy-message-dropped", cause: "backlog" });
      this.#isDropping = true;
      return;
    }
    this.#backlogBytes += bytes;
    this.#deliver(async () => {
      const passed = await this.#options.guard.screenUnasked(message).catch((error) => void this.#explain(error));
      if (!passed && isRequest(message)) void this.#tellServer(failure(message.id, REMOVED));
      this.#backlogBytes -= bytes;
      return passed;
    });
  }

  /** Answers for the server, unless the request has been answered or cancelled. */
  #answer(open: OpenRequest, response: JSONRPCResponse): void {
    if (this.#open.get(open.request.id) !== open) return;
    this.#open.delete(open.request.id);
    open.cancel.abort();
    this.#deliver(async () => response);
  }

  #deliver(decide: () => Promise<JSONRPCMessage | undefined>): void {
    const { client, log } = this.#options;
    this.#waiting++;
    this.#toClient = this.#toClient
      .then(decide)
      .then((message) => message && client.send(message))
      .catch(() => log({ level: "warn", code: "proxy-message-dropped", cause: "client-unreachable" }))
      .finally(() => this.#waiting--);
  }

  async #tellServer(message: JSONRPCMessage): Promise<void> {
    const { server, log } = this.#options;
    await server
      .send(message)
      .catch(() => log({ level: "warn", code: "proxy-message-dropped", cause: "server-unreachable" }));
  }

  /** Logs a check that threw. Only our own errors are known not to quote screened text. */
  #explain(error: unknown): string {
    const known = error instanceof ModelrigError ? error : undefined;
    this.#options.log({ level: "alert", code: "proxy-check-failed", cause: known?.code ?? "internal" });
    return `the modelrig proxy could not run its check. ${known?.message ?? ""}`.trim();
  }
}
