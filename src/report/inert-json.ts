// What JSON.stringify leaves raw but a terminal, a CI runner or an HTML parser would act on.
const ACTIVE = /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]|<(?=[/!])|(?<=##|##vso)\[/gi;

/** JSON that parses to the same value, and is safe in a terminal, a CI log and a `<script>` element. */
export function inertJson(json: string): string {
  return json.replace(ACTIVE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
