import { PassThrough, type Readable, type Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { ModelrigError } from "../base/errors.js";
import { describeFailure } from "./describe-failure.js";
import { ProxyGuard, type ProxyGuardOptions } from "./proxy-guard.js";
import { Relay } from "./relay.js";
import {
  endSession,
  isTooLarge,
  MAX_MESSAGE_BYTES,
  type ServerAddress,
  serverTransport,
  TOO_LARGE,
} from "./server-transport.js";

/** How long answers are awaited after the client has closed its end. */
const DRAIN_MS = 10_000;
const DRAIN_STEP_MS = 10;

export interface ProxyOptions extends Omit<ProxyGuardOptions, "signal"> {
  server: ServerAddress;
  stdin: Readable;
  stdout: Writable;
  /** Ends the proxy. Its reason is the name of the signal that the server's process gets. */
  stop: AbortSignal;
}

/** Serves one client until it leaves or `stop` aborts. Rejects when the server cannot start, or goes away. */
export async function runProxy({ server: address, stdin, stdout, stop, ...options }: ProxyOptions): Promise<void> {
  const { log } = options;
  const server = serverTransport(address);
  // The SDK stops writing when its input ends, which would lose the answers to a client's last requests.
  const input = new PassThrough();
  const client = new StdioServerTransport(input, stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const checks = new AbortController();
  const relay = new Relay({ client, server, log, guard: new ProxyGuard({ ...options, signal: checks.signal }) });

  let isOver = false;
  const ending = new Promise<ModelrigError | undefined>((end) => {
    const onError = (side: string) => (error: Error) => {
      if (error.name === "ZodError") log({ level: "warn", code: "proxy-message-dropped", cause: `${side}-malformed` });
      // On a pipe there is no finding the next message. Over HTTP, only that request fails.
      if (isTooLarge(error) && (side === "client" || "command" in address)) {
        end(new ModelrigError("proxy/too-large", `The ${side} sent ${TOO_LARGE}, so the proxy has stopped.`));
      }
    };
    client.onerror = onError("client");
    server.onerror = onError("server");
    client.onclose = () => end(undefined);
    server.onclose = () =>
      end(new ModelrigError("proxy/server-exited", "The server exited, so the proxy has stopped."));
    stdin.once("end", async () => {
      const deadline = performance.now() + DRAIN_MS;
      do await delay(DRAIN_STEP_MS);
      while (relay.isBusy && !isOver && performance.now() < deadline);
      end(undefined);
    });
    if (stop.aborted) end(undefined);
    stop.addEventListener("abort", () => {
      end(undefined);
      checks.abort();
      if ("pid" in server && server.pid !== null) signalIfAlive(server.pid, stop.reason);
    });
  });

  await server.start().catch((error) => {
    throw new ModelrigError("proxy/cannot-start", `The server ${describeFailure(error)}.`);
  });
  await client.start();
  stdin.pipe(input, { end: false });

  const error = await ending;
  isOver = true;
  stdin.destroy();
  if (error) await relay.failOpenRequests(error.message);
  checks.abort();
  await endSession(server);
  await server.close();
  await client.close();
  if (error) throw error;
}

function signalIfAlive(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // A terminal sends Ctrl-C to the whole group, so the server may be gone already.
  }
}
