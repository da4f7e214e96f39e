import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { ModelrigError } from "../base/errors.js";
import { isLoopback, requireToken, sameSiteOnly } from "./access.js";
import { api } from "./api.js";
import { consolePages } from "./console.js";
import type { Gateway } from "./gateway.js";
import { errorReply, HttpError } from "./http-error.js";

export interface ServerOptions {
  host: string;
  port: number;
  token?: string;
  allowedHosts: readonly string[];
  maxBodyBytes: number;
  maxConcurrent: number;
}

export interface RunningServer {
  url: string;
  /** Takes no new request, and resolves when those in flight are answered, or cut off after `graceMs`. */
  drain(graceMs: number): Promise<void>;
}

const MIN_TOKEN_CHARS = 16;
/** For receiving a request. A slow sender would otherwise hold one of the limited places. */
const RECEIVE_TIMEOUT_MS = 30_000;

export async function startServer(gateway: Gateway, options: ServerOptions): Promise<RunningServer> {
  const { host, port } = options;
  checkToken(options);
  let isDraining = false;
  const listener = getRequestListener(createApp(gateway, options).fetch);
  const timeouts = {
    requestTimeout: RECEIVE_TIMEOUT_MS,
    headersTimeout: RECEIVE_TIMEOUT_MS,
    connectionsCheckingInterval: 5_000,
  };
  const server = createServer(timeouts, (request, response) => {
    response.setHeader("x-content-type-options", "nosniff").setHeader("cache-control", "no-store");
    // `close` ends only the connections that are idle at that moment.
    response.once("close", () => isDraining && server.closeIdleConnections());
    void listener(request, response);
  });

  await once(server.listen(port, host), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    throw new ModelrigError(
      "serve/cannot-listen",
      `Cannot listen on ${host}:${port} (${code}). Choose another --port or --host.`,
    );
  });
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    async drain(graceMs) {
      isDraining = true;
      const cutOff = setTimeout(() => server.closeAllConnections(), graceMs);
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
  };
}

function checkToken({ host, token, allowedHosts }: ServerOptions): void {
  // A further host name means a proxy in front, and so callers from elsewhere.
  if (token === undefined && (!isLoopback(host) || allowedHosts.length > 0)) {
    const why = "Anyone who can reach this server could spend your provider keys.";
    throw new ModelrigError("serve/token-needed", `${why} Set MODELRIG_TOKEN, or serve on loopback only.`);
  }
  if (token !== undefined && (token.length < MIN_TOKEN_CHARS || /[^!-~]/.test(token))) {
    const rule = `at least ${MIN_TOKEN_CHARS} ASCII characters, with no spaces`;
    throw new ModelrigError("serve/weak-token", `MODELRIG_TOKEN must be ${rule}. Try \`openssl rand -hex 24\`.`);
  }
}

function createApp(gateway: Gateway, { token, allowedHosts, maxBodyBytes, maxConcurrent }: ServerOptions): Hono {
  const app = new Hono().use(sameSiteOnly(allowedHosts)).get("/health", (context) => {
    try {
      gateway.store.catchUp();
    } catch {
      throw new HttpError(503, "store-unusable", "Receipts cannot be stored, so routes do not run. Check the disk.");
    }
    return context.json({ status: "ok" });
  });
  if (token !== undefined) app.use(requireToken(token));
  return app
    .use(limitConcurrency(maxConcurrent))
    .post("*", limitBody(maxBodyBytes))
    .route("/v1", api(gateway))
    .route("/", consolePages(gateway))
    .all("*", () => {
      throw new HttpError(404, "not-found", "No such path or method. docs/serve.md lists the endpoints.");
    })
    .onError((error, context) => {
      const { status, body } = errorReply(error);
      const callerLeft = context.req.raw.signal.aborted;
      if (status >= 500 && !callerLeft)
        gateway.log({ level: "warn", code: "serve-request-failed", cause: body.error.code });
      return context.json(body, status);
    });
}

function limitConcurrency(max: number): MiddlewareHandler {
  let inFlight = 0;
  return async (context, next) => {
    if (inFlight >= max) {
      context.header("retry-after", "1");
      throw new HttpError(429, "busy", `${max} requests are already in flight (--max-concurrent).`);
    }
    inFlight++;
    await next().finally(() => inFlight--);
  };
}

function limitBody(maxBytes: number): MiddlewareHandler {
  const refuse = () => {
    throw new HttpError(413, "too-large", `The body is over the limit of ${maxBytes} bytes (--max-body-mb).`);
  };
  const whileReading = bodyLimit({
    maxSize: maxBytes,
    onError(context) {
      // The rest of the body is never read, so the connection cannot carry another request.
      context.header("connection", "close");
      return refuse();
    },
  });
  // Hono's own check builds a web stream for every request, which a declared length makes needless.
  return (context, next) => {
    const declared = context.req.header("content-length");
    if (declared === undefined) return whileReading(context, next);
    return Number(declared) > maxBytes ? refuse() : next();
  };
}
