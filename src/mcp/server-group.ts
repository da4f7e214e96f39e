import type { Client, ClientOptions } from "@modelcontextprotocol/client";
import { untilAborted } from "../base/clock.js";
import { ModelrigError } from "../base/errors.js";
import type { McpServerConfig } from "../base/rig-config.js";
import {
  type ConnectedServer,
  type ConnectOptions,
  connectServer,
  type Listing,
  type ListingEntry,
  listAll,
} from "./connect-server.js";
import { distinctNames } from "./server-tools.js";
import { describeFailure } from "./server-transport.js";

/** How long one server may keep the client waiting for the handshake, or for a listing. */
const PATIENCE_MS = 10_000;
/** A listing starts a failed server again, but not more often than this. A call always does. */
const RESTART_MS = 30_000;

export interface GroupOptions extends Omit<ConnectOptions, "createClient"> {
  createClient(server: string, options: ClientOptions): Client;
  /** A server has started, late or for a second time, so the listings may have changed. */
  onJoin(server: string): void;
  onFailure(server: string, message: string): void;
}

/** One entry of `mcp_servers`, running or not. */
export class Member {
  readonly name: string;
  readonly config: McpServerConfig;
  running: ConnectedServer | undefined;
  readonly #options: GroupOptions;
  readonly #listed: { [Method in Listing]?: ListingEntry<Method>[] } = {};
  #starting: Promise<ConnectedServer> | undefined;
  #startedAt = 0;

  constructor(name: string, config: McpServerConfig, options: GroupOptions) {
    this.name = name;
    this.config = config;
    this.#options = options;
  }

  /** Whether its last start failed, or it has exited since. */
  get isDown(): boolean {
    return this.#starting === undefined;
  }

  /** The running server, which is started first if need be. */
  connect(): Promise<ConnectedServer> {
    this.#starting ??= this.#start();
    return this.#starting;
  }

  /** A fresh listing. A server that is down or slow keeps its last one, so that the other servers' names stay put. */
  async list<Method extends Listing>(method: Method): Promise<ListingEntry<Method>[]> {
    const { running } = this;
    if (this.isDown && performance.now() - this.#startedAt > RESTART_MS) this.connect().catch(() => {});
    try {
      if (running)
        Object.assign(this.#listed, { [method]: await listAll(running.client, method, { timeout: PATIENCE_MS }) });
      if (running && method === "tools/list") running.tools = this.#listed["tools/list"] ?? [];
    } catch (error) {
      this.#fail(`The MCP server \`${this.name}\` ${describeFailure(error)} when asked for ${method}.`);
    }
    return this.#listed[method] ?? [];
  }

  async close(): Promise<void> {
    await this.#starting?.then(({ client }) => client.close()).catch(() => {});
  }

  async #start(): Promise<ConnectedServer> {
    const { createClient, onJoin } = this.#options;
    this.#startedAt = performance.now();
    try {
      const options = { ...this.#options, createClient: (given: ClientOptions) => createClient(this.name, given) };
      this.running = await connectServer(this.name, this.config, options);
    } catch (error) {
      this.#starting = undefined;
      this.#fail((error as Error).message);
      throw error;
    }
    this.running.client.onclose = () => {
      this.running = this.#starting = undefined;
      this.#fail(`The MCP server \`${this.name}\` exited. The next call to it starts it again.`);
    };
    onJoin(this.name);
    return this.running;
  }

  #fail(message: string): void {
    if (!this.#options.signal?.aborted) this.#options.onFailure(this.name, message);
  }
}

/** Where an entry of a merged listing came from. `name` is that server's own name for it, or its URI. */
export interface Supplier {
  member: Member;
  name: string;
}

/** All the servers of rig.yaml: their listings as one, and the way back from a listed name to its server. */
export class ServerGroup {
  readonly members: Member[];
  /** By the name that the client was last given. Only a listing changes it, so a name never moves unseen. */
  readonly #suppliers: Partial<Record<Listing, Map<string, Supplier>>> = {};

  constructor(configs: Record<string, McpServerConfig>, options: GroupOptions) {
    this.members = Object.entries(configs).map(([name, config]) => new Member(name, config, options));
  }

  /** Starts every server. One that is slow joins later. Throws if all of them fail. */
  async start(): Promise<void> {
    const starts = Promise.allSettled(this.members.map((member) => member.connect()));
    await untilAborted(starts, AbortSignal.timeout(PATIENCE_MS)).catch(() => {});
    if (this.members.every(({ isDown }) => isDown)) {
      throw new ModelrigError("proxy/cannot-start", "No server of mcp_servers could be started.");
    }
  }

  async list(method: Listing): Promise<object[]> {
    const lists = await Promise.all(
      this.members.map(async (member) => (await member.list(method)).map((entry) => ({ member, entry }))),
    );
    const offers = lists.flat();
    if (method.startsWith("resources/")) {
      const uris = offers.map(({ member, entry }) => {
        const name = "uri" in entry ? entry.uri : "uriTemplate" in entry ? entry.uriTemplate : entry.name;
        return [name, { member, name }] as const;
      });
      // Of two servers that list one URI, the first in rig.yaml serves it.
      this.#suppliers[method] = new Map(uris.reverse());
      return offers.map(({ entry }) => entry);
    }
    const names = distinctNames(
      offers.map(({ member, entry }) => ({ server: member.name, tool: entry.name })),
      [],
    );
    const suppliers = new Map<string, Supplier>();
    this.#suppliers[method] = suppliers;
    return offers.map(({ member, entry }, index) => {
      const name = names[index] ?? entry.name;
      suppliers.set(name, { member, name: entry.name });
      return { ...entry, name };
    });
  }

  /** A tool that the client has been given. */
  listedTool(name: string): Supplier | undefined {
    return this.#suppliers["tools/list"]?.get(name);
  }

  async findNamed(method: "tools/list" | "prompts/list", name: string): Promise<Supplier | undefined> {
    return (await this.#findSuppliers(method)).get(name);
  }

  /**
   * A tool's result may link to a resource that no listing holds. So a URI goes to the server that listed it, or else
   * to the one whose listed URIs or templates begin most like it.
   */
  async findResource(uri: string): Promise<Supplier | undefined> {
    const [resources, templates] = await Promise.all([
      this.#findSuppliers("resources/list"),
      this.#findSuppliers("resources/templates/list"),
    ]);
    if (resources.has(uri)) return resources.get(uri);
    const offering = this.members.filter(({ running }) => running?.client.getServerCapabilities()?.resources);
    let member = offering.length === 1 ? offering[0] : undefined;
    let longest = uri.indexOf(":") + 1;
    for (const supplier of [...resources.values(), ...templates.values()]) {
      let shared = 0;
      while (shared < uri.length && uri[shared] === supplier.name[shared]) shared++;
      if (shared >= longest) [member, longest] = [supplier.member, shared];
    }
    return member && { member, name: uri };
  }

  async close(): Promise<void> {
    await Promise.all(this.members.map((member) => member.close()));
  }

  async #findSuppliers(method: Listing): Promise<Map<string, Supplier>> {
    if (!this.#suppliers[method]) await this.list(method);
    return this.#suppliers[method] ?? new Map();
  }
}
