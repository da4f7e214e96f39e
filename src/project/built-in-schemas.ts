import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { SHAPE_OPTIONS } from "../files/check-shape.js";
import { DIALECTS, SCHEMA_OPTIONS } from "./output-schema.js";
import { PROOF_SCHEMA } from "./proof.js";
import { RIG_SCHEMA } from "./rig-schema.js";
import { ROUTE_SCHEMA } from "./route-schema.js";

// Read only by tools/build.js.

/** Written to dist/schemas/. */
export const EDITOR_SCHEMAS = { "route.schema.json": ROUTE_SCHEMA, "rig.schema.json": RIG_SCHEMA };

/** The validators to generate, each set with the compiler and options that the same check uses from source. */
export function compilersToGenerate(): { ajv: Ajv; ids: string[] }[] {
  const yesOrNo = { code: { source: true }, allErrors: false, verbose: false, messages: false };
  const schemas = [ROUTE_SCHEMA, RIG_SCHEMA, PROOF_SCHEMA];
  return [
    { ajv: new Ajv({ ...SHAPE_OPTIONS, ...yesOrNo, schemas }), ids: schemas.map(({ $id }) => $id) },
    ...Object.entries(DIALECTS).map(([id, name]) => ({
      ajv: new { Ajv, Ajv2020 }[name]({ ...SCHEMA_OPTIONS, ...yesOrNo }),
      ids: [id],
    })),
  ];
}
