import { setImmediate as nextTick } from "node:timers/promises";
import {
  isJSONRPCErrorResponse,
  type JSONRPCMessage,
  type JSONRPCNotification,
  type JSONRPCRequest,
  type JSONRPCResponse,
  type RequestId,
  SdkHttpError,
  type Transport,
} from "@modelcontextprotocol/client";
import { ModelrigError } from "../base/errors.js";
import { parseJson } from "../base/json.js";
import type { Log } from "../base/log.js";
import { describeFailure } from "./describe-failure.js";
import { parameterHeaders } from "./parameter-headers.js";
import type { ProxyGuard } from "./proxy-guard.js";
import { failure, isHandshakeFree, REMOVED } from "./stand-ins.js";

/** Past this many messages waiting for the client, the server's notifications are dropped. */
const MAX_WAITING = 10_000;

export interface RelayOptions {
  client: Transport;
  server: Transport;
  guard: ProxyGuard;
  log: Log;
}

interface OpenRequest {
  request: JSONRPCRequest;
  cancel: AbortController;
  wasSent: boolean;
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
  async failOpenRequests(message: string): Promise<void> {
    for (const open of this.#open.values()) this.#answer(open, failure(open.request.id, message));
    await this.#toClient;
  }

  #fromClient(message: JSONRPCMessage): void {
    if ("method" in message && "id" in message) {
      const open = { request: message, cancel: new AbortController(), wasSent: false };
      this.#open.set(message.id, open);
      // The next message keeps its place behind this one, unless the write gate or an HTTP reply holds this one up.
      this.#toServer = this.#toServer.then(() => Promise.race([this.#forward(open), nextTick()]));
    } else if (!("method" in message && message.method === "notifications/cancelled") || this.#cancel(message)) {
      this.#toServer = this.#toServer.then(() => this.#tellServer(message));
    }
  }

  /** Whether the server has to be told. */
  #cancel({ params }: JSONRPCNotification): boolean {
    const open = this.#open.get(params?.requestId as RequestId);
    if (!open) return true;
    this.#open.delete(open.request.id);
    // Over HTTP, revision 2026-07-28 cancels by closing the request's stream.
    const closesStream = this.#options.server.hasPerRequestStream && isHandshakeFree(open.request);
    if (closesStream || !open.wasSent) open.cancel.abort();
    return !open.cancel.signal.aborted;
  }

  async #forward(open: OpenRequest): Promise<void> {
    const { server, guard } = this.#options;
    const { request, cancel } = open;
    const refusal = await guard.refusalOf(request, cancel.signal).catch((error) => {
      if (!cancel.signal.aborted) return failure(request.id, `Not run: ${this.#explain(error)}`);
      return undefined;
    });
    if (refusal) return this.#answer(open, refusal);
    if (cancel.signal.aborted) return;

    open.wasSent = true;
    const { name, arguments: args } = request.params ?? {};
    const needsHeaders = server.hasPerRequestStream && request.method === "tools/call" && isHandshakeFree(request);
    try {
      await server.send(request, {
        requestSignal: cancel.signal,
        headers: needsHeaders ? parameterHeaders(guard.tools.inputSchemaOf(name), args) : undefined,
        onRequestStreamEnd: () => this.#answer(open, failure(request.id, "The server's stream ended with no answer.")),
      });
    } catch (error) {
      const body = error instanceof SdkHttpError ? parseJson(String(error.data.text)) : undefined;
      if (isJSONRPCErrorResponse(body) && body.id === request.id) return this.#fromServer(body);
      this.#answer(open, failure(request.id, `The server ${describeFailure(error)}.`));
    }
  }

  #fromServer(message: JSONRPCMessage): void {
    const { guard, server, log } = this.#options;
    if ("method" in message) {
      if ("id" in message) this.#deliver(() => this.#screenRequest(message));
      else if (this.#waiting < MAX_WAITING) this.#deliver(() => this.#screenNotification(message));
      else log({ level: "warn", code: "proxy-message-dropped", cause: "backlog" });
      return;
    }
    const open = message.id === undefined ? undefined : this.#open.get(message.id);
    // Some clients would match the id "1" to the request 1, so an answer to no open request must not go on.
    if (message.id !== undefined && !open?.wasSent) return;
    if (open) this.#open.delete(open.request.id);
    if (open?.request.method === "initialize" && "result" in message) {
      server.setProtocolVersion?.(String(message.result.protocolVersion));
    }
    const screen = () =>
      guard
        .screenResponse(message, open?.request)
        .catch((error) =>
          failure(message.id, `The server answered, but its answer is withheld: ${this.#explain(error)}`),
        );
    // Results are checked side by side. A listing takes its turn, so that a `list_changed` before it cannot undo it.
    const started = open?.request.method === "tools/list" ? undefined : screen();
    this.#deliver(() => started ?? screen());
  }

  async #screenRequest(request: JSONRPCRequest): Promise<JSONRPCMessage | undefined> {
    if (await this.#passes(() => this.#options.guard.passesRequest(request))) return request;
    void this.#tellServer(failure(request.id, REMOVED));
    return undefined;
  }

  async #screenNotification(notification: JSONRPCNotification): Promise<JSONRPCMessage | undefined> {
    return (await this.#passes(() => this.#options.guard.passesNotification(notification))) ? notification : undefined;
  }

  async #passes(check: () => Promise<boolean>): Promise<boolean> {
    try {
      return await check();
    } catch (error) {
      this.#explain(error);
      return false;
    }
  }

  /** Answers for the server, unless the request has been answered or cancelled. */
  #answer(open: OpenRequest, response: JSONRPCResponse): void {
    if (this.#open.get(open.request.id) !== open) return;
    this.#open.delete(open.request.id);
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
