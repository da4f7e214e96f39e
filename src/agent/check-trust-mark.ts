import { ModelrigError } from "../core/errors.js";
import { suggest } from "../core/suggest.js";

/** A tool may hold keys of its own, so only a near miss of `untrusted` is refused: ignored, it would let the tool exempt itself. */
export function checkTrustMark(name: string, { untrusted = false, ...others }: Record<string, unknown>): void {
  if (untrusted === true) return;
  const keys = [...Object.keys(others), ...Object.keys(Object(others.annotations))];
  if (untrusted === false && !keys.some((key) => suggest(key, ["untrusted"]))) return;
  const message = `To have the tool ${name} screened whatever its hints say, give it \`untrusted: true\`, beside \`annotations\`. No other spelling or value counts.`;
  throw new ModelrigError("agent/invalid-tool", message);
}
