import { isRecord } from "../base/json.js";

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/**
 * The `Mcp-Param-*` headers that repeat the arguments marked `x-mcp-header`. An HTTP server of revision 2026-07-28
 * rejects a call without them, and the proxy's client, being on stdio, sends none. The SDK keeps its own copy private.
 */
export function parameterHeaders(schema: unknown, value: unknown): Record<string, string> {
  if (!isRecord(schema)) return {};
  const { "x-mcp-header": name, properties } = schema;
  if (isRecord(value) && isRecord(properties)) {
    const nested = Object.entries(properties).map(([key, inner]) => parameterHeaders(inner, value[key]));
    return Object.assign({}, ...nested);
  }
  const isScalar = ["string", "number", "boolean"].includes(typeof value);
  return isScalar && typeof name === "string" && HEADER_NAME.test(name)
    ? { [`Mcp-Param-${name}`]: encode(String(value)) }
    : {};
}

function encode(text: string): string {
  const looksEncoded = text.startsWith("=?base64?") && text.endsWith("?=");
  const isPlain = /^[\t -~]+$/.test(text) && text === text.trim() && !looksEncoded;
  return isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=`;
}
