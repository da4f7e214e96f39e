import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { LIMITS } from "../base/limits.js";
import { didYouMean, suggest } from "../base/suggest.js";
import { isKnownList, KNOWN_LIST } from "../detect/mask.js";
import type { Route } from "../project/route.js";
import { variableText } from "../project/template.js";

export interface SearchResult {
  url: string;
  title: string;
  content: string;
}

export interface RunInput {
  /** A value for each of the route's variables: text, or any JSON value. */
  input?: Readonly<Record<string, unknown>>;
  /** Given, even empty, these are used and no search provider is asked. */
  search?: readonly SearchResult[];
  /** What the caller's own tools returned: text, or any JSON value. */
  toolResults?: readonly unknown[];
  /** A message that the caller relays from someone else. */
  proxyUser?: string;
  /** Values that are known to be identifiers, such as the patient's name and numbers. They are masked in any form. */
  known?: readonly (string | number)[];
  /** Groups the calls of one job in the store. */
  runId?: string;
  signal?: AbortSignal;
}

/** A call's input, as text. */
export interface RunTexts {
  variables: Map<string, string>;
  search: SearchResult[] | undefined;
  toolResults: string[];
  proxyUser: string | undefined;
}

const OPTIONS = ["input", "search", "toolResults", "proxyUser", "known", "runId", "signal"];
export const SEARCH_FIELDS = ["url", "title", "content"];
const MAX_RESULTS = 1_000;
const PLAIN_NAME = /^[a-z][a-zA-Z_]{0,31}$/;
const RUN_ID = /^[\w.:-]{1,128}$/;

const invalid = (message: string) => new ModelrigError("route/invalid-input", message);

/** Checks what a caller in any language may have sent. The errors quote none of it. */
export function readRunInput(route: Route, given: RunInput): RunTexts {
  const { input = {}, search, toolResults = [], proxyUser, known = [], runId } = given;
  const option = Object.keys(given).find((key) => !OPTIONS.includes(key));
  if (option !== undefined) {
    throw invalid(`A route call has no such option (${didYouMean(option, OPTIONS)}). Variables go under \`input\`.`);
  }
  if (!isRecord(input)) throw invalid("`input` must be an object that holds the route's variables.");
  if (proxyUser !== undefined && typeof proxyUser !== "string")
    throw invalid("The proxied user's message must be text.");
  if (runId !== undefined && (typeof runId !== "string" || !RUN_ID.test(runId))) {
    throw invalid("A run id is 1 to 128 letters, digits and `_.:-`.");
  }
  if (!isKnownList(known)) throw invalid(`\`known\` must be ${KNOWN_LIST}.`);
  if (known.length > 0 && route.mask.mode === "off") {
    throw invalid(
      `${route.name} masks nothing, so the \`known\` values would be sent. Give it \`mask: { mode: mask }\`.`,
    );
  }
  const names = route.prompt.variables.map(({ name }) => name);
  checkDeclared(route.name, names, input);

  const texts: RunTexts = {
    variables: new Map(names.map((name) => [name, variableText(input, name)])),
    search: search === undefined ? undefined : listOf("search results", search).map(readSearchResult),
    toolResults: listOf("tool results", toolResults).map((value) =>
      variableText({ "tool result": value }, "tool result"),
    ),
    proxyUser,
  };
  const all = [...texts.variables.values(), ...(texts.search ?? []).flatMap(Object.values), ...texts.toolResults];
  if (all.reduce((sum, { length }) => sum + length, proxyUser?.length ?? 0) > LIMITS.textChars) {
    throw new ModelrigError("route/too-large", `The call's text is over the limit of ${LIMITS.textChars} characters.`);
  }
  return texts;
}

/** A key is the caller's own text and could be an identifier, so it is shown only when it reads as a variable's name. */
function checkDeclared(route: string, names: string[], input: Record<string, unknown>): void {
  const key = Object.keys(input).find((each) => input[each] !== undefined && !names.includes(each));
  if (key === undefined) return;
  const likely = key.length <= 128 ? suggest(key, names) : undefined;
  const which = likely || PLAIN_NAME.test(key) ? `\`${key}\`` : `key number ${Object.keys(input).indexOf(key) + 1}`;
  const remedy = likely ? `Did you mean \`${likely}\`?` : `Its variables: ${names.join(", ") || "none"}.`;
  throw new ModelrigError("route/undeclared-variable", `The input's ${which} is no variable of ${route}. ${remedy}`);
}

function listOf(name: string, value: unknown): unknown[] {
  if (!Array.isArray(value)) throw invalid(`The ${name} must be a list.`);
  if (value.length <= MAX_RESULTS) return Array.from(value);
  throw new ModelrigError("route/too-large", `The call is over the limit of ${MAX_RESULTS} ${name}.`);
}

/** Other fields are left behind, so nothing unscanned can reach the model. */
export function toSearchResult(value: unknown): SearchResult | undefined {
  const [url = "", title = "", content] = SEARCH_FIELDS.map(
    (name) => (isRecord(value) ? value[name] : null) ?? undefined,
  );
  const isText = typeof url === "string" && typeof title === "string" && typeof content === "string";
  return isText ? { url, title, content } : undefined;
}

export function readSearchResult(value: unknown, index: number): SearchResult {
  const result = toSearchResult(value);
  if (result) return result;
  throw invalid(`Search result ${index + 1} needs text in \`content\`, and in any \`url\` and \`title\`.`);
}
