import { isRecord } from "../core/json.js";

/** Most servers repeat a result's text in `structuredContent`. This copy holds it once, which halves the check. */
export function withoutRepeats(result: Record<string, unknown>): Record<string, unknown> {
  const { content, structuredContent } = result;
  if (!Array.isArray(content) || structuredContent === undefined) return result;
  // Only the exact text counts: JSON that parses to the same value could hide words under a repeated key.
  const forms = [JSON.stringify(structuredContent), JSON.stringify(structuredContent, null, 2)];
  const held = new Set<unknown>([...forms, ...(isRecord(structuredContent) ? Object.values(structuredContent) : [])]);
  const once = (part: unknown) => (isRecord(part) && held.has(part.text) ? { ...part, text: "" } : part);
  return { ...result, content: content.map(once) };
}
