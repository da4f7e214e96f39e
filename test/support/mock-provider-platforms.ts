// What the cloud platforms put in front of the vendors' APIs: their own paths, versions, credentials and framing.
import { createHmac, hash } from "node:crypto";
import { crc32 } from "node:zlib";
import type { MockStep, Wire } from "./mock-provider.js";

export const MOCK_AWS = { AWS_ACCESS_KEY_ID: "AKIDMOCK", AWS_SECRET_ACCESS_KEY: "mock-secret" };

const invalid = (message: string): MockStep => ({ status: 400, body: { message } });

/** The platform that a path belongs to, the body as the vendor's own API would get it, and any refusal. */
export function throughPlatform(call: Wire, key: string | null): { platform?: string; body: Wire; refusal?: MockStep } {
  const { path, headers, body } = call;
  const hasBearer = !key || headers.authorization === `Bearer ${key}`;
  const unless = (isAllowed: boolean) => (isAllowed ? undefined : { status: 403, body: { message: "Not allowed." } });
  const { anthropic_version: version, ...rest } = body ?? {};

  const [, bedrockModel, streams] = /^\/model\/([^/]+)\/invoke(-with-response-stream)?$/.exec(path) ?? [];
  if (bedrockModel) {
    const model = decodeURIComponent(bedrockModel);
    const isOld = /claude-\w+-4-[0-6]/.test(model);
    const refusal =
      unless(hasBearer || isSigned(call, "bedrock")) ??
      ("model" in body || "stream" in body ? invalid("Extra inputs are not permitted") : undefined) ??
      (!version || (isOld && version !== "bedrock-2023-05-31") ? invalid("Invalid API version") : undefined);
    return { platform: "bedrock", body: { ...rest, model, stream: Boolean(streams) }, refusal };
  }
  const [, vertexModel] =
    /\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/(.+):\w*[rR]awPredict$/.exec(path) ?? [];
  if (vertexModel) {
    const refusal = unless(hasBearer) ?? (!version || "model" in body ? invalid("Invalid body") : undefined);
    return { platform: "vertex", body: { ...rest, model: decodeURIComponent(vertexModel) }, refusal };
  }
  if (path.startsWith("/mantle/")) {
    return { platform: "bedrock-mantle", body, refusal: unless(hasBearer || isSigned(call, "bedrock-mantle")) };
  }
  // On Azure a bearer must be an Entra token, never the key.
  const hasKeyIn = (name: string) => !key || headers[name] === key || headers.authorization === "Bearer entra-token";
  if (path.startsWith("/anthropic/")) return { platform: "foundry", body, refusal: unless(hasKeyIn("x-api-key")) };
  if (!path.startsWith("/openai/")) return { body };
  const isFound =
    path.startsWith("/openai/v1/") ||
    /^\/openai\/(?:deployments\/[^/]+\/chat\/completions|responses)\?api-version=\d/.test(path);
  return { platform: "azure", body, refusal: isFound ? unless(hasKeyIn("api-key")) : { status: 404 } };
}

/** Checks an AWS Signature Version 4 against the path, the headers and the body that arrived. */
function isSigned({ path, headers, raw }: Wire, service: string): boolean {
  const [, scope, names, signature] =
    /Credential=AKIDMOCK\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/.exec(headers.authorization) ?? [];
  if (!scope?.endsWith(`/${service}/aws4_request`)) return false;
  const listed = names
    .split(";")
    .map((name) => `${name}:${headers[name]}\n`)
    .join("");
  const canonical = [
    "POST",
    path.split("/").map(encodeURIComponent).join("/"),
    "",
    listed,
    names,
    hash("sha256", raw),
  ].join("\n");
  const signed = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash("sha256", canonical)].join("\n");
  const sign = (secret, part) => createHmac("sha256", secret).update(part).digest();
  return (
    [...scope.split("/"), signed].reduce(sign, `AWS4${MOCK_AWS.AWS_SECRET_ACCESS_KEY}`).toString("hex") === signature
  );
}

/** One event in Amazon's binary framing. */
export function amazonEvent(json: string): Buffer {
  const int32 = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const withChecksum = (...parts: Buffer[]) => Buffer.concat([...parts, int32(crc32(Buffer.concat(parts)))]);
  const header = (name: string, value: string) =>
    `${String.fromCharCode(name.length)}${name}\x07\0${String.fromCharCode(value.length)}${value}`;
  const headers = Buffer.from(header(":message-type", "event") + header(":event-type", "chunk"));
  const payload = Buffer.from(JSON.stringify({ bytes: Buffer.from(json).toString("base64") }));
  return withChecksum(
    withChecksum(int32(16 + headers.length + payload.length), int32(headers.length)),
    headers,
    payload,
  );
}
