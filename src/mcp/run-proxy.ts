import { resolve } from "node:path";
import type { Readable, Writable } from "node:stream";
import type { Transport } from "@modelcontextprotocol/client";
import { once } from "es-toolkit/function";
import { ModelrigError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import { parseModerator } from "../base/moderator-name.js";
import type { RigConfig } from "../base/rig-config.js";
import { buildGuards, type Guards } from "../guard/build-guards.js";
import { SERVICE_TOKEN_VARIABLE } from "../guard/custom-moderator.js";
import { refuseUnmaskedModel } from "../guard/unmasked-model.js";
import { providerOf } from "../models/providers.js";
import { resolveEndpoint } from "../models/resolve-endpoint.js";
import type { Project } from "../project/load-project.js";
import { serveGate } from "./gate-socket.js";
import { MalformedMessage, MessageTooLarge, TOO_LARGE } from "./messages.js";
import { PipeTransport, ProcessTransport, waitWhile } from "./pipe-transport.js";
import { ProxyGuard, type ProxyGuardOptions } from "./proxy-guard.js";
import { Relay } from "./relay.js";
import { describeFailure, serverTransport, typedAddress } from "./server-transport.js";

/** How long answers are awaited after the client has closed its end. */
const DRAIN_MS = 10_000;

/** What the person chose on the command line. */
export interface ProxySettings {
  model?: string;
  trusted?: boolean;
  keepTool?: string[];
  passImages?: string[];
  headerEnv?: string[];
  shareKey?: boolean;
  sendsIdentifiers?: boolean;
}

export interface ProxyOptions extends ProxySettings, Pick<ProxyGuardOptions, "onTrip" | "onGateCleared"> {
  /** One server's command and its arguments, or its URL. When it is empty, the project's servers are served. */
  server: string[];
  project?: Project;
  agentId: string;
  stdin: Readable;
  stdout: Writable;
  /** Ends the proxy. A single server's processes get the signal that its reason names. */
  stop: AbortSignal;
  log: Log;
  /** Says which moderator is in use, or `undefined` when the tripwire is off. */
  onStart(guards: Guards): void;
  /** Something that the person should know, in a sentence. */
  onProblem(message: string): void;
}

/** Serves one client until it leaves or `stop` aborts. Rejects when no server can start, or the only one goes away. */
export async function runProxy(options: ProxyOptions): Promise<void> {
  const { project: { config = {} } = {}, stdin, stdout, stop, log } = options;
  const guards = buildGuards({ ...config, moderator: options.model ?? config.moderator, log, keepIn: options.project });
  refuseUnmaskedModel("the proxy", "command", { ...options, isClassified: guards.agentMask !== undefined });
  const { server, label, findServerTool } =
    options.server.length > 0
      ? oneServer(options, guards.moderator)
      : await projectServers(options, (text) => guard.descriptions.keepsInstructions(text));
  const client = new PipeTransport(stdin, stdout);
  const checks = new AbortController();
  const onGateClosed = once(() => {
    serveGate(guard, label, checks.signal).catch(({ code }) => {
      options.onProblem(`\`modelrig trips\` cannot reach this proxy (${code}), so only a restart opens its gate.`);
    });
  });
  const guard: ProxyGuard = new ProxyGuard({
    ...options,
    guards,
    keptTools: options.keepTool,
    findServerTool,
    onGateClosed,
    signal: checks.signal,
  });
  const relay = new Relay({ client, server, log, guard });
  const drain = () => waitWhile(() => relay.isBusy && !checks.signal.aborted, DRAIN_MS);
  options.onStart(guards);

  const ending = new Promise<ModelrigError | undefined>((end) => {
    const onError = (side: string) => (error: Error) => {
      if (error instanceof MalformedMessage) {
        log({ level: "warn", code: "proxy-message-dropped", cause: `${side}-malformed` });
      } else if (error instanceof MessageTooLarge) {
        end(new ModelrigError("proxy/too-large", `The ${side} sent ${TOO_LARGE}, so the proxy has stopped.`));
      } else if (error instanceof ModelrigError && error.code === "proxy/cannot-start") end(error);
    };
    client.onerror = onError("client");
    server.onerror = onError("server");
    client.onclose = () => end(undefined);
    server.onclose = () =>
      end(new ModelrigError("proxy/server-exited", "The server exited, so the proxy has stopped."));
    stdin.once("end", () => setImmediate(() => drain().then(() => end(undefined))));
    if (stop.aborted) end(undefined);
    stop.addEventListener("abort", () => {
      end(undefined);
      checks.abort();
      if (server instanceof ProcessTransport) server.signal(stop.reason?.signal ?? "SIGTERM");
    });
  });

  await server.start().catch((error) => {
    throw new ModelrigError("proxy/cannot-start", `The server ${describeFailure(error)}.`);
  });
  await client.start();

  const error = await ending;
  await client.close();
  relay.failOpenRequests(error?.message ?? "The proxy has stopped.");
  if (error) await drain();
  checks.abort();
  await server.close();
  if (error) throw error;
}

/** What stands behind the proxy. */
interface Guarded extends Pick<ProxyGuardOptions, "findServerTool"> {
  server: Transport;
  /** Names it for a person. */
  label: string;
}

function oneServer({ server, project, shareKey, headerEnv = [], trusted }: ProxyOptions, moderator: string): Guarded {
  const address = typedAddress(
    server,
    headerEnv,
    shareKey ? process.env : withoutKey(moderator, project?.config ?? {}),
  );
  return {
    server: serverTransport(address),
    // The rest of a URL may hold a secret.
    label: "url" in address ? new URL(address.url).origin : server.join(" "),
    findServerTool: () => ({ isTrusted: trusted === true }),
  };
}

async function projectServers(
  options: ProxyOptions,
  keepsInstructions: (text: string) => Promise<boolean>,
): Promise<Guarded> {
  const { project, log, onProblem } = options;
  const { mcp_servers: configs = {} } = project?.config ?? {};
  if (!project || Object.keys(configs).length === 0) {
    const remedy = "Give a server's command after --, or its URL, or --project with a rig.yaml that has mcp_servers.";
    throw new ModelrigError("proxy/usage", `There is no server to guard. ${remedy}`);
  }
  if (options.trusted || options.headerEnv || options.shareKey) {
    const remedy = "For an entry of mcp_servers, use its `trusted`, `headers` and `env`.";
    throw new ModelrigError("proxy/usage", `--trusted, --header-env and --share-key are for one server. ${remedy}`);
  }
  const { MergedServer } = await import("./merged-server.js");
  const server = new MergedServer(configs, {
    cwd: resolve(project.dir, ".."),
    env: process.env,
    keepsInstructions,
    onFailure(name, message) {
      log({ level: "warn", code: "proxy-server-failed", tool: name });
      onProblem(message);
    },
  });
  function findServerTool(tool: string) {
    const supplier = server.group.listedTool(tool);
    // A client may call a tool that it remembers from an earlier connection.
    if (!supplier) return { isTrusted: false, ownName: tool.split("__").slice(1).join("__") || tool };
    return { isTrusted: supplier.member.config.trusted === true, server: supplier.member.name, ownName: supplier.name };
  }
  return { server, label: resolve(project.dir), findServerTool };
}

/** The environment, less the moderator's API key. */
function withoutKey(moderator: string, { providers = {} }: RigConfig): NodeJS.ProcessEnv {
  const { kind } = parseModerator(moderator);
  if (kind === "service") return { ...process.env, [SERVICE_TOKEN_VARIABLE]: undefined };
  if (kind !== "model") return process.env;
  const { keyVariable = "" } = resolveEndpoint(providerOf(moderator), providers, process.env);
  return { ...process.env, [keyVariable]: undefined };
}
