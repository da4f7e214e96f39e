/**
 * Tests of validity by their schema's `$id`. tools/build.js replaces this module with Ajv's generated code, so that
 * a sound file needs no compiler. They only say yes or no: to explain a failure, the schema is compiled in full.
 */
export const PRECOMPILED_VALIDATORS: Readonly<Record<string, ((value: unknown) => boolean) | undefined>> = {};
