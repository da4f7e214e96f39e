export const ask = (text = "hi", more = {}) => ({
  system: "Be brief.",
  messages: [{ role: "user" as const, text }],
  maxOutputTokens: 16,
  ...more,
});

export const VERDICT = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  properties: { injection: { type: "boolean" }, reason: { type: "string", maxLength: 200 } },
  required: ["injection", "reason"],
};

export const READ_FILE = {
  name: "files.read",
  description: "Reads a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};
