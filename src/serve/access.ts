import { hash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { HttpError } from "./http-error.js";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8, "ipv4");
LOOPBACK.addAddress("::1", "ipv6");

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0 ? host === "localhost" : LOOPBACK.check(host, family === 4 ? "ipv4" : "ipv6");
}

/** Keeps out pages of other sites, which a browser lets reach a loopback port. */
export function sameSiteOnly(allowedHosts: readonly string[]): MiddlewareHandler {
  const names = new Set(["localhost", ...allowedHosts.map((name) => name.toLowerCase())]);
  return (context, next) => {
    const host = context.req.header("host")?.toLowerCase() ?? "";
    const name = host.replace(/:\d{1,5}$/, "").replace(/^\[(.*)\]$/, "$1");
    // DNS rebinding needs a name that the attacker owns, so a bare address is always safe.
    if (!names.has(name) && isIP(name) === 0) {
      throw new HttpError(
        403,
        "unknown-host",
        "This host name is not served. Start the server with --allow-host NAME.",
      );
    }
    const origin = context.req.header("origin");
    if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`) {
      throw new HttpError(403, "foreign-origin", "Requests from pages of other sites are refused.");
    }
    return next();
  };
}

/** Programs send the token as a bearer token; a browser asks its user for it, as a password. */
export function requireToken(token: string): MiddlewareHandler {
  const fingerprint = (text: string) => hash("sha256", text, "buffer");
  const expected = fingerprint(token);
  return (context, next) => {
    const [scheme = "", credentials = ""] = context.req.header("authorization")?.split(" ") ?? [];
    const isBasic = scheme.toLowerCase() === "basic";
    const given = isBasic
      ? Buffer.from(credentials, "base64")
          .toString()
          .replace(/^[^:]*:/, "")
      : credentials;
    if (timingSafeEqual(fingerprint(given), expected)) return next();
    context.header("www-authenticate", 'Basic realm="modelrig"');
    throw new HttpError(401, "unauthorized", "Send the server's token as `Authorization: Bearer <token>`.");
  };
}
