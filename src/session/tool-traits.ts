import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { suggest } from "../base/suggest.js";

/** MCP's hints about a tool. A hint that is absent takes its most cautious value. */
export interface ToolAnnotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export interface ToolTraits {
  name: string;
  /** What its MCP server calls it, where the model knows it by another name. */
  ownName?: string;
  annotations?: ToolAnnotations;
  /** An outsider wrote the annotations: a web page, or an MCP server that isn't marked `trusted`. */
  untrusted?: boolean;
  /** It isn't screened, but may repeat what an outsider wrote, so its results vouch for no address. */
  secondHand?: boolean;
}

/** An outsider's tool cannot exempt itself from the tripwire. */
export function isScanned({ annotations, untrusted }: ToolTraits): boolean {
  return untrusted === true || annotations?.openWorldHint !== false;
}

/** Hints that contradict each other get the cautious reading. */
export function isReadOnly({ annotations }: ToolTraits): boolean {
  return annotations?.readOnlyHint === true && annotations.destructiveHint !== true;
}

/** A tool may hold keys of its own, so only a near miss of `untrusted` is refused: ignored, it would let the tool exempt itself. */
export function checkTrustMark(name: string, { untrusted = false, ...others }: Record<string, unknown>): void {
  if (untrusted === true) return;
  const keys = [...Object.keys(others), ...Object.keys(Object(others.annotations))];
  if (untrusted === false && !keys.some((key) => suggest(key, ["untrusted"]))) return;
  const message = `To have the tool ${name} screened whatever its hints say, give it \`untrusted: true\`, beside \`annotations\`. No other spelling or value counts.`;
  throw new ModelrigError("agent/invalid-tool", message);
}

/** A tool with no hints is gated like a write, but may well be a read. */
export function isKnownWrite(tool: ToolTraits): boolean {
  const { readOnlyHint, destructiveHint } = tool.annotations ?? {};
  return !isReadOnly(tool) && (readOnlyHint !== undefined || destructiveHint !== undefined);
}

const SOURCE_KEYS = ["url", "uri", "path", "file", "file_path", "source", "id", "name", "query"];
const MAX_SOURCE_CHARS = 300;

/** The URL, path or id that a call named. */
export function findSource(args: unknown): string | undefined {
  if (!isRecord(args)) return undefined;
  const source = SOURCE_KEYS.map((key) => args[key]).find((value) => typeof value === "string");
  return source?.slice(0, MAX_SOURCE_CHARS);
}
