import { RIG_SCHEMA } from "./rig-schema.js";
import { ROUTE_SCHEMA } from "./route-schema.js";

/** tools/build.js writes these to dist/schemas/, for editors. */
export const EDITOR_SCHEMAS = { "route.schema.json": ROUTE_SCHEMA, "rig.schema.json": RIG_SCHEMA };
