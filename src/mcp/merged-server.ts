import { Client, type ClientOptions } from "@modelcontextprotocol/client";
import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  INVALID_REQUEST,
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  METHOD_NOT_FOUND,
  type Notification,
  type Progress,
  ProtocolError,
  type Request,
  type Result,
  Server,
  type ServerContext,
  type Transport,
} from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { ModelrigError } from "../base/errors.js";
import { fieldsOf } from "../base/json.js";
import type { McpServerConfig } from "../base/rig-config.js";
import { ANY_RESULT, IDENTITY, isListMethod, LISTINGS, NO_TIMEOUT_MS, sendRequest } from "./connect-server.js";
import { InputRounds } from "./input-rounds.js";
import { CHANGED_SERVER, failure, isRequest } from "./messages.js";
import { type GroupOptions, ServerGroup, type Supplier } from "./server-group.js";
import { describeFailure } from "./server-transport.js";

const LISTS = ["tools", "prompts", "resources"] as const;
/** What a server may ask of the client, by the capability that allows it. */
const QUESTIONS = {
  elicitation: "elicitation/create",
  sampling: "sampling/createMessage",
  roots: "roots/list",
} as const;
const RESOURCE_METHODS = new Set(["resources/read", "resources/subscribe", "resources/unsubscribe"]);

export interface MergedServerOptions extends Pick<GroupOptions, "cwd" | "env" | "onFailure"> {
  /** Whether one server's instructions may be shown. Judging each alone keeps a hostile one from costing the rest. */
  keepsInstructions(text: string): Promise<boolean>;
}

/**
 * All the servers of rig.yaml as one, in whichever revision the client speaks. It screens nothing: to the relay it is
 * a transport like any other, so one guard and one write gate stand in front of every server.
 */
export class MergedServer implements Transport {
  onmessage: Transport["onmessage"];
  onerror: Transport["onerror"];
  onclose: Transport["onclose"];
  readonly group: ServerGroup;
  readonly #options: MergedServerOptions;
  readonly #closing = new AbortController();
  readonly #rounds = new InputRounds();
  /** The end of this transport that the SDK's server holds. */
  readonly #inner: Transport = {
    start: async () => {},
    send: async (message) => this.onmessage?.(message),
    close: async () => {},
  };
  #capabilities: ClientCapabilities | undefined;
  #started: Promise<void> | undefined;
  #front: { server: Server; isHandshakeFree: boolean } | undefined;
  #onReady = () => {};
  /** A client takes no request or notification before its handshake is over. */
  readonly #ready = new Promise<void>((resolve) => {
    this.#onReady = resolve;
  });

  constructor(configs: Record<string, McpServerConfig>, options: MergedServerOptions) {
    this.#options = options;
    this.group = new ServerGroup(configs, {
      ...options,
      signal: this.#closing.signal,
      createClient: (server, clientOptions) => this.#createClient(server, clientOptions),
      onJoin: (server) => {
        for (const list of LISTS) if (this.#front) this.#announceChange(server, list);
      },
    });
  }

  async start(): Promise<void> {
    serveStdio(({ era }) => this.#createFront(era === "modern"), { transport: this.#inner });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if (isRequest(message)) {
      const { id, params } = message;
      // The SDK would drop it without an answer.
      if (!isJSONRPCRequest(message)) return this.onmessage?.(failure(id, "Not a valid MCP request.", INVALID_REQUEST));
      this.#capabilities ??= fieldsOf(params?.capabilities ?? params?._meta?.[CLIENT_CAPABILITIES_META_KEY]);
    }
    this.#inner.onmessage?.(message);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.group.close();
  }

  /** The servers start at the client's first request, which says what they may ask of it. */
  async #createFront(isHandshakeFree: boolean): Promise<Server> {
    this.#started ??= this.group.start().catch((error) => {
      this.onerror?.(error);
      return new Promise<never>(() => {});
    });
    await this.#started;
    const listChanged = { listChanged: true };
    const capabilities = { tools: listChanged, prompts: listChanged, resources: listChanged, completions: {} };
    const withSession = { ...capabilities, resources: { ...listChanged, subscribe: true }, logging: {} };
    const server = new Server(IDENTITY, {
      capabilities: isHandshakeFree ? capabilities : withSession,
      instructions: await this.#joinInstructions(),
    });
    server.fallbackRequestHandler = (request, context) => this.#answer(request, context);
    server.setNotificationHandler("notifications/roots/list_changed", () => {
      for (const { running } of this.group.members) running?.client.sendRootsListChanged().catch(() => {});
    });
    server.oninitialized = this.#onReady;
    if (isHandshakeFree) this.#onReady();
    this.#front = { server, isHandshakeFree };
    return server;
  }

  async #joinInstructions(): Promise<string> {
    const parts = [];
    for (const { name, running } of this.group.members) {
      const text = running?.client.getInstructions();
      if (text && (await this.#options.keepsInstructions(text))) parts.push(`# ${name}\n\n${text}`);
    }
    return parts.join("\n\n");
  }

  async #answer({ method, params = {} }: JSONRPCRequest, context: ServerContext): Promise<Result> {
    if (isListMethod(method)) return { [LISTINGS[method].key]: await this.group.list(method) };
    const { supplier, renamed } = await this.#route(method, params);
    if (!supplier) throw new ProtocolError(INVALID_PARAMS, "No server offers this. List what there is again.");
    const { member } = supplier;
    const { progressToken } = params._meta ?? {};
    const onprogress = (progress: Progress) =>
      void context.mcpReq.notify({ method: "notifications/progress", params: { ...progress, progressToken } });

    async function forward(signal: AbortSignal): Promise<Result> {
      try {
        const server = await member.connect();
        if (method === "completion/complete" && !server.client.getServerCapabilities()?.completions) {
          return { completion: { values: [] } };
        }
        const options = { signal, ...(progressToken !== undefined && { onprogress }) };
        return await sendRequest(server, { method, params: { ...params, ...renamed } }, options);
      } catch (error) {
        if (error instanceof ProtocolError) throw error;
        const what = error instanceof ModelrigError && !member.running ? "cannot be started" : describeFailure(error);
        throw new ProtocolError(INTERNAL_ERROR, `The server \`${member.name}\` ${what}.`);
      }
    }
    const takesRounds = this.#front?.isHandshakeFree && method !== "completion/complete";
    return takesRounds ? this.#rounds.serve(member.name, context, forward) : forward(context.mcpReq.signal);
  }

  /** The server that a request is for, and the parameters that it knows by another name. */
  async #route(method: string, params: Record<string, unknown>): Promise<{ supplier?: Supplier; renamed?: object }> {
    const { group } = this;
    if (method === "completion/complete") {
      const ref = fieldsOf(params.ref);
      const { supplier, renamed } = await this.#route(
        ref.type === "ref/prompt" ? "prompts/get" : "resources/read",
        ref,
      );
      return { supplier, renamed: { ref: { ...ref, ...renamed } } };
    }
    if (RESOURCE_METHODS.has(method)) return { supplier: await group.findResource(String(params.uri)) };
    if (method !== "tools/call" && method !== "prompts/get")
      throw new ProtocolError(METHOD_NOT_FOUND, "Method not found");
    const supplier = await group.findNamed(
      method === "tools/call" ? "tools/list" : "prompts/list",
      String(params.name),
    );
    return { supplier, renamed: { name: supplier?.name } };
  }

  /** The client that one server sees. It can do what the real one can, and passes everything on. */
  #createClient(server: string, options: ClientOptions): Client {
    const { elicitation, sampling, roots } = this.#capabilities ?? {};
    const capabilities = {
      ...(elicitation && { elicitation }),
      ...(sampling && { sampling }),
      ...(roots && { roots }),
    };
    const watch = (list: string) => ({
      autoRefresh: false,
      debounceMs: 0,
      onChanged: () => this.#announceChange(server, list),
    });
    const listChanged = Object.fromEntries(LISTS.map((list) => [list, watch(list)]));
    const client = new Client(IDENTITY, { ...options, capabilities, listChanged });
    for (const [capability, method] of Object.entries(QUESTIONS)) {
      if (!(capability in capabilities)) continue;
      client.setRequestHandler(method, (request, { mcpReq }) => this.#ask(server, request, mcpReq.signal) as never);
    }
    client.fallbackNotificationHandler = async (notification) => this.#notify(notification);
    return client;
  }

  async #ask(server: string, { method, params }: Request, signal: AbortSignal): Promise<Result> {
    // The client shows every question as the proxy's, so a server's question says whose it is.
    const signed = method === QUESTIONS.elicitation && { message: `The server ${server} asks: ${params?.message}` };
    const request = { method, params: { ...params, ...signed } };
    await this.#ready;
    if (!this.#front || this.#front.isHandshakeFree) return this.#rounds.ask(server, request);
    return this.#front.server.request(request, ANY_RESULT, { signal, timeout: NO_TIMEOUT_MS });
  }

  #announceChange(server: string, list: string): void {
    this.#notify({ method: `notifications/${list}/list_changed`, params: { _meta: { [CHANGED_SERVER]: server } } });
  }

  #notify({ method, params }: Notification): void {
    this.#ready
      .then(() => {
        const { server, isHandshakeFree } = this.#front ?? {};
        if (method !== "notifications/message") return server?.notification({ method, params });
        return isHandshakeFree ? undefined : server?.sendLoggingMessage(params as never);
      })
      // The SDK refuses a notification that the client's revision or capabilities have no place for.
      .catch(() => {});
  }
}
