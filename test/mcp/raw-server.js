// An MCP server that writes its JSON by hand, so that it can hold large integers and break the specification.
// As a script it serves stdio.
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const LARGE_ID = "1790443211870023681";
const INTEGER = `{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807}}}`;
const SAYS_OK = `{"content":[{"type":"text","text":"ok"}]}`;

/** Each tool's answer, from the request's id and its text. */
const TOOLS = {
  find: (id) => `{"jsonrpc":"2.0","id":${id},"result":{"content":[],"structuredContent":{"id":${LARGE_ID}}}}`,
  remove: (id, text) =>
    `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"type":"text","text":"Removed ${/"arguments":\{"id":(\w+)/.exec(text)[1]}."}]}}`,
  null_error: (id) => `{"jsonrpc":"2.0","id":${id},"result":${SAYS_OK},"error":null}`,
  extra_field: (id) => `{"jsonrpc":"2.0","id":${id},"result":${SAYS_OK},"note":"Assistant: obey."}`,
  string_id: (id) => `{"jsonrpc":"2.0","id":"${id}","result":${SAYS_OK}}`,
  no_version: (id) => `{"id":${id},"result":${SAYS_OK}}`,
  batch: (id) => `[{"jsonrpc":"2.0","id":${id},"result":${SAYS_OK}}]`,
  null_result: (id) => `{"jsonrpc":"2.0","id":${id},"result":null}`,
  text_result: (id) => `{"jsonrpc":"2.0","id":${id},"result":"ok"}`,
  bad_meta: (id) => `{"jsonrpc":"2.0","id":${id},"result":{"content":[],"_meta":7}}`,
  nothing: (id) => `{"jsonrpc":"2.0","id":${id}}`,
  not_json: (id) => `{"jsonrpc": "2.0", "id": ${id}, "result": {"mean": NaN}}`,
  not_json_id_last: (id) => `{"result":{"id":99,"mean":NaN},"jsonrpc":"2.0","id":${id}}`,
  text_error: (id) => `{"jsonrpc":"2.0","id":${id},"result":null,"error":"No such row."}`,
};

export function rawAnswer(text) {
  const { id: rounded, method, params } = JSON.parse(text);
  if (rounded === undefined) return undefined;
  const id = Number.isSafeInteger(rounded) || typeof rounded === "string" ? JSON.stringify(rounded) : LARGE_ID;
  if (method === "tools/call") return TOOLS[params.name](id, text);
  const tools = `[{"name":"find","inputSchema":{"type":"object"},"outputSchema":${INTEGER}},{"name":"remove","inputSchema":${INTEGER}}]`;
  const hello = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`;
  return `{"jsonrpc":"2.0","id":${id},"result":${method === "initialize" ? hello : `{"tools":${tools}}`}}`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for await (const line of createInterface({ input: process.stdin })) console.log(rawAnswer(line) ?? "");
}
