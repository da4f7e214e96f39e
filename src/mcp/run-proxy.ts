import type { Readable, Writable } from "node:stream";
import { ModelrigError } from "../base/errors.js";
import type { Log } from "../base/log.js";
import type { RigConfig } from "../base/rig-config.js";
import { buildGuards } from "../guard/build-guards.js";
import { BUILTIN } from "../guard/builtin-moderator.js";
import { resolveEndpoint } from "../models/resolve-endpoint.js";
import type { Trip } from "../session/tool-session.js";
import { MalformedMessage, MessageTooLarge, TOO_LARGE } from "./messages.js";
import { PipeTransport, ProcessTransport, waitWhile } from "./pipe-transport.js";
import { ProxyGuard } from "./proxy-guard.js";
import { Relay } from "./relay.js";
import { serverTextCheck } from "./server-text-check.js";
import { describeFailure, serverTransport, typedAddress } from "./server-transport.js";

/** How long answers are awaited after the client has closed its end. */
const DRAIN_MS = 10_000;

/** What the person chose on the command line. */
export interface ProxySettings {
  model?: string;
  trusted?: boolean;
  keepTool?: string[];
  headerEnv?: string[];
  shareKey?: boolean;
}

export interface ProxyOptions extends ProxySettings {
  /** The server's command and its arguments, or its URL. */
  server: string[];
  config: RigConfig;
  agentId: string;
  stdin: Readable;
  stdout: Writable;
  /** Ends the proxy. The server's processes get the signal named by `reason.signal`. */
  stop: AbortSignal;
  log: Log;
  /** Says which moderator is in use, or `undefined` when the tripwire is off. */
  onStart(moderator: string | undefined): void;
  onTrip(trip: Trip): void;
}

/** Serves one client until it leaves or `stop` aborts. Rejects when the server cannot start, or goes away. */
export async function runProxy(options: ProxyOptions): Promise<void> {
  const { config, stdin, stdout, stop, log } = options;
  const guards = buildGuards({ ...config, moderator: options.model ?? config.moderator, log });
  const serverText = serverTextCheck(guards, { except: config.tripwire?.except, keptTools: options.keepTool });
  const env = options.shareKey ? process.env : withoutKey(guards.moderator, config);
  const server = serverTransport(typedAddress(options.server, options.headerEnv ?? [], env));
  const client = new PipeTransport(stdin, stdout);
  const checks = new AbortController();
  const guard = new ProxyGuard({ ...options, guards, serverText, signal: checks.signal });
  const relay = new Relay({ client, server, log, guard });
  const drain = () => waitWhile(() => relay.isBusy && !checks.signal.aborted, DRAIN_MS);
  options.onStart(guards.about.tripwire.enabled ? guards.moderator : undefined);

  const ending = new Promise<ModelrigError | undefined>((end) => {
    const onError = (side: string) => (error: Error) => {
      if (error instanceof MalformedMessage) {
        log({ level: "warn", code: "proxy-message-dropped", cause: `${side}-malformed` });
      } else if (error instanceof MessageTooLarge) {
        end(new ModelrigError("proxy/too-large", `The ${side} sent ${TOO_LARGE}, so the proxy has stopped.`));
      }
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
  if (error) {
    relay.failOpenRequests(error.message);
    await drain();
  }
  checks.abort();
  await server.close();
  if (error) throw error;
}

/** The environment, less the moderator's API key. */
function withoutKey(moderator: string, { providers = {} }: RigConfig): NodeJS.ProcessEnv {
  if (moderator === BUILTIN) return process.env;
  const { keyVariable = "" } = resolveEndpoint(moderator.slice(0, moderator.indexOf("/")), providers, process.env);
  return { ...process.env, [keyVariable]: undefined };
}
