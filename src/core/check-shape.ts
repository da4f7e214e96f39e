import { Ajv, type ErrorObject } from "ajv";
import type { Diagnostic } from "./diagnostic.js";
import type { JsonSchema } from "./json.js";
import type { SourceDocument } from "./read-document.js";
import { didYouMean } from "./suggest.js";

let ajv: Ajv | undefined;

/** Checks a file against one of our own draft-07 schemas. Codes are `<area>/unknown-key` and so on. */
export function checkShape(document: SourceDocument, schema: JsonSchema, area: string): Diagnostic[] {
  ajv ??= new Ajv({ allErrors: true, verbose: true, allowUnionTypes: true, validateSchema: false, meta: false });
  const validate = ajv.compile(schema);
  if (validate(document.value)) return [];
  return (validate.errors ?? [])
    .filter(({ keyword }) => keyword !== "if")
    .map((error) => explain(error, document, area));
}

function explain(error: ErrorObject, document: SourceDocument, area: string): Diagnostic {
  const path = error.instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const name = path.length > 0 ? `\`${path.join(".")}\`` : "the file";
  const problem = (code: string, message: string, fix: string) =>
    ({ severity: "error", code: `${area}/${code}`, message, fix }) as const;

  switch (error.keyword) {
    case "additionalProperties": {
      const key: string = error.params.additionalProperty;
      const fix = didYouMean(key, Object.keys(error.parentSchema?.properties ?? {}));
      return document.at([...path, key], problem("unknown-key", `unknown key \`${key}\``, fix), "key");
    }
    case "required": {
      const key: string = error.params.missingProperty;
      return document.at(path, problem("missing-key", `${name} has no \`${key}\``, `add \`${key}\``), "key");
    }
    case "enum": {
      const fix = didYouMean(String(error.data), error.params.allowedValues.map(String));
      return document.at(path, problem("invalid-value", `${name} cannot be \`${String(error.data)}\``, fix));
    }
    default: {
      const fix = error.parentSchema?.description ?? "correct the value";
      return document.at(path, problem("invalid-value", `${name} ${error.message}`, fix));
    }
  }
}
