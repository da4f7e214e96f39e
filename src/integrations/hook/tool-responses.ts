import { fieldsOf, isRecord } from "../../base/json.js";

// Claude Code gives each built-in tool's result in a shape of its own, and ignores a replacement in any other.

const REPLACEMENTS: Record<
  string,
  (notice: string, response: Record<string, unknown>, input: Record<string, unknown>) => unknown
> = {
  Bash: (notice) => ({ stdout: notice, stderr: "", interrupted: false }),
  Read: (notice, _, input) => ({
    type: "text",
    file: { filePath: String(input.file_path), content: notice, numLines: 1, startLine: 1, totalLines: 1 },
  }),
  Grep: (notice) => ({ mode: "content", numFiles: 0, filenames: [], content: notice, numLines: 1 }),
  Glob: (notice) => ({ durationMs: 0, numFiles: 1, filenames: [notice], truncated: false }),
  WebFetch: (notice, { code }, input) => ({
    bytes: 0,
    code: Number(code) || 200,
    codeText: "",
    result: notice,
    durationMs: 0,
    url: String(input.url),
  }),
  WebSearch: (notice, _, input) => ({ query: String(input.query), results: [notice], durationSeconds: 0 }),
};

/** A result of this tool that says only `notice`. Absent when the tool's shape is unknown, so that none would be taken. */
export function replaceResponse(tool: string, input: unknown, response: unknown, notice: string): unknown {
  if (Object.hasOwn(REPLACEMENTS, tool)) return REPLACEMENTS[tool]?.(notice, fieldsOf(response), fieldsOf(input));
  if (!tool.startsWith("mcp__")) return undefined;
  const content = [{ type: "text", text: notice }];
  return typeof response === "string" ? notice : isRecord(response) ? { content } : content;
}

/** Stands for an image or a PDF, which no guard reads. */
const UNREADABLE = Buffer.from([0xff, 0]);

/** What the model reads of a result. Plain text is given as such, since JSON's escapes would blur its sentences. */
export function readResponse(tool: string, response: unknown): unknown {
  const { stdout, stderr, isImage, type, file, result } = fieldsOf(response);
  if (tool === "Bash" && typeof stdout === "string")
    return isImage ? UNREADABLE : [stdout, stderr].filter(Boolean).join("\n");
  if (tool === "WebFetch" && typeof result === "string") return result;
  if (tool !== "Read") return response;
  const { content } = fieldsOf(file);
  if (type === "text" && typeof content === "string") return content;
  return type === "pdf" || type === "parts" || type === "image" ? UNREADABLE : response;
}
