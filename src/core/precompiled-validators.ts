import type { ValidateFunction } from "ajv";

/**
 * Validators by their schema's `$id`. tools/build.js replaces this module with Ajv's generated code, because
 * compiling costs more than the rest of a command's start. From source, the same schemas are compiled on first use.
 */
export const PRECOMPILED_VALIDATORS: Readonly<Record<string, ValidateFunction | undefined>> = {};
