import type { ScreenPolicy } from "../base/screen-policy.js";
import { placeInText } from "../files/positions.js";
import { type FileCheck, readReferenced, validItems } from "./file-check.js";
import type { Route, Variable } from "./route.js";
import type { RouteSource } from "./route-files.js";
import type { RouteFile } from "./route-schema.js";
import { listVariables, parseTemplate, type Template } from "./template.js";

const THIRD_PARTY_WORDS = new Set(
  `article attachment body chunk comment content context crawl crawled cv doc document email excerpt external feedback
  fetched file html mail message note page passage pasted payload pdf post rag result resume retrieved review scrape
  scraped snippet source thread ticket transcript tweet untrusted upload uploaded web webhook webpage website`.split(
    /\s+/,
  ),
);

/** `document_id` and `pageCount` describe third-party content without holding it. */
const METADATA_WORDS = new Set(
  "address count date format id lang language length limit name number size type".split(" "),
);

/** The system template, its variables, and the grounding query that shares them. */
export function resolvePrompt(
  check: FileCheck<RouteFile>,
  source: RouteSource,
  screen: ScreenPolicy,
): Pick<Route, "prompt" | "grounding"> {
  const { prompt, grounding, require } = check.content;
  const declarations = declareVariables(check);
  const declared = new Set(declarations.keys());
  const system = prompt?.system === undefined ? undefined : readTemplate(check, source, declared);

  const query = grounding?.query === undefined ? undefined : parseTemplate(grounding.query, declared);
  for (const { problem } of query?.problems ?? []) {
    check.diagnostics.push(check.document.at(["grounding", "query"], problem));
  }

  const inSystem = new Set(system && listVariables(system));
  const inQuery = new Set(query && listVariables(query.template));
  const allAreMoved = screen.mode === "enforce" && screen.sources.variable === "untrusted";
  for (const { name, index, isAnnotated } of system ? declarations.values() : []) {
    const path = ["prompt", "variables", index];
    if (!inSystem.has(name) && !inQuery.has(name)) {
      check.advise(path, "prompt/unused-variable", {
        message: `\`${name}\` is declared but never used`,
        why: "its value never reaches the model.",
        fix: `put \`{{${name}}}\` in the template, or remove the declaration`,
      });
    } else if (inSystem.has(name) && !isAnnotated && !allAreMoved && looksThirdParty(name)) {
      check.advise(path, "prompt/third-party-variable", {
        message: `\`${name}\` looks like third-party content, and renders in the system prompt`,
        why: "whoever wrote that content can write instructions beside yours.",
        fix: `declare it as \`{ name: ${name}, x-trust: untrusted }\`, or with \`x-trust: semi\` if the text is your own`,
      });
    }
  }

  const variables = [...declarations.values()].map(({ name, tier }) => ({ name, tier }));
  const isGrounded = grounding !== undefined || require?.includes("grounded");
  return {
    prompt: { system: system ?? { text: "", parts: [] }, variables },
    ...(isGrounded && {
      grounding: { ...(query && { query: query.template }), assembly: grounding?.assembly ?? "legacy" },
    }),
  };
}

function declareVariables(check: FileCheck<RouteFile>) {
  const declarations = new Map<string, Variable & { index: number; isAnnotated: boolean }>();
  for (const [entry, index] of validItems(check.content.prompt?.variables)) {
    const { name, "x-trust": trust } = typeof entry === "string" ? { name: entry, "x-trust": undefined } : entry;
    const path = ["prompt", "variables", index];
    if (name === undefined) continue;
    if (trust === "trusted") {
      check.error([...path, "x-trust"], "prompt/loosened-tier", {
        message: `\`${name}\` cannot move from semi to trusted`,
        why: "a caller supplies its value, and trusted text is never screened.",
        fix: "remove `x-trust`, or set it to `semi` or `untrusted`",
      });
    }
    if (declarations.has(name)) {
      check.error(path, "prompt/duplicate-variable", {
        message: `\`${name}\` is declared twice`,
        why: "the two declarations could give it different tiers.",
        fix: "remove one",
      });
    }
    const tier = trust === "untrusted" ? trust : "semi";
    declarations.set(name, { name, tier, index, isAnnotated: trust !== undefined });
  }
  return declarations;
}

function readTemplate(check: FileCheck<RouteFile>, source: RouteSource, declared: Set<string>): Template | undefined {
  const found = readReferenced(check, ["prompt", "system"], source);
  if (!found) return undefined;
  if (found.text.trim() === "") {
    check.error(["prompt", "system"], "prompt/empty", {
      message: "the template file is empty",
      why: "the model would get no instructions.",
      fix: "write the route's instructions in it",
    });
    return undefined;
  }
  const { template, problems } = parseTemplate(found.text, declared);
  const place = placeInText(found.text, found.file);
  for (const { problem, start, end } of problems) check.diagnostics.push(place(problem, start, end));
  // A broken template's unused variables would only repeat its errors.
  return problems.length > 0 ? undefined : template;
}

function looksThirdParty(name: string): boolean {
  const words = name.split(/[_.\d-]+|(?<=[a-z])(?=[A-Z])/).filter(Boolean);
  const singulars = words.map((word) => word.toLowerCase().replace(/(?<!s)s$/, ""));
  return singulars.some((word) => THIRD_PARTY_WORDS.has(word)) && !METADATA_WORDS.has(singulars.at(-1) ?? "");
}
