import { isRecord, type JsonSchema } from "../base/json.js";
import { valueAt } from "../files/check-shape.js";
import type { Path } from "../files/positions.js";
import { parseJsonSource, parseSource, type SourceDocument } from "../files/read-document.js";
import { orUndefined } from "../files/read-text.js";
import type { ToolSpec } from "../models/model.js";
import { checkSchema } from "./check-schema.js";
import { type FileCheck, itemsOf, readReferenced } from "./file-check.js";
import type { Route } from "./route.js";
import { isYaml } from "./route-files.js";
import type { RouteFile } from "./route-schema.js";
import type { RouteSource } from "./route-source.js";

/** The answer's schema, and the tools with theirs. */
export function resolveSchemas(check: FileCheck<RouteFile>, source: RouteSource): Pick<Route, "schema" | "tools"> {
  const tools = new Map<string, ToolSpec>();
  for (const [{ name, description }, index] of itemsOf(check.content.tools)) {
    const path = ["tools", index, "input_schema"];
    const inputSchema = readSchema(check, path, source) ?? { type: "object", properties: {} };
    if (inputSchema.type !== "object") {
      check.error(path, "route/tool-schema", {
        message: "a tool's input schema must have `type: object`",
        why: "providers reject any other.",
        fix: "add `type: object`, and put the arguments under `properties`",
      });
    }
    if (name === undefined) continue;
    if (tools.has(name)) {
      check.error(["tools", index, "name"], "route/duplicate-tool", {
        message: `two tools are named \`${name}\``,
        why: "a call could mean either.",
        fix: "rename or remove one",
      });
    }
    tools.set(name, { name, ...(description !== undefined && { description }), inputSchema });
  }
  return { schema: readSchema(check, ["schema"], source) ?? null, tools: [...tools.values()] };
}

function readSchema(check: FileCheck<RouteFile>, path: Path, source: RouteSource): JsonSchema | undefined {
  const reference = valueAt(check.content, path);
  if (reference === undefined || reference === null) return undefined;
  const document = typeof reference === "string" ? readSchemaFile(check, path, source) : check.document;
  if (!document) return undefined;
  const root = typeof reference === "string" ? [] : path;
  const schema = valueAt(document.value, root);
  for (const diagnostic of checkSchema(schema, (steps, ...rest) => document.at([...root, ...steps], ...rest))) {
    check.diagnostics.push(diagnostic);
  }
  return isRecord(schema) ? schema : undefined;
}

function readSchemaFile(check: FileCheck<RouteFile>, path: Path, source: RouteSource): SourceDocument | undefined {
  const found = readReferenced(check, path, source);
  return orUndefined(
    () => found && (isYaml(found.file) ? parseSource : parseJsonSource)(found.text, found.file),
    (diagnostics) => check.diagnostics.push(...diagnostics),
  );
}
