import type { Source } from "../base/screen-policy.js";
import { stripTagCharacters } from "../base/text.js";
import type { Route } from "../project/route.js";
import { activeParts, type Capability, type InlinePart, listVariables, type Template } from "../project/template.js";
import type { Layout, Segment } from "../screen/assemble.js";
import type { CitableSource } from "../screen/citations.js";
import type { Screening } from "../screen/screening.js";
import type { Capture } from "../store/inference.js";
import type { RunTexts, SearchResult } from "./run-input.js";

/** A call's content after screening and masking. Nothing later reads the caller's own text. */
export interface Prepared {
  /** The system template, for a candidate with these capabilities. */
  template(capabilities: readonly Capability[]): Layout;
  attached: Segment[];
  /** `undefined` when the call isn't grounded. */
  sources: CitableSource[] | undefined;
  capture: Capture;
}

export interface PrepareOptions {
  screening: Screening;
  /** Those of each candidate that may serve. */
  capabilitySets: readonly (readonly Capability[])[];
  /** Asked when the caller gave no results, with a query that has been screened and masked. */
  search(query: string): Promise<SearchResult[]>;
}

/** Only an explicit `grounding` block has old bytes to keep, so results given to any other route are spotlighted. */
export function assemblyOf(route: Route): "legacy" | "spotlight" {
  return route.grounding?.assembly ?? "spotlight";
}

/** Admits the caller's text, searches with what was admitted, then admits what the search found. */
export async function prepare(route: Route, texts: RunTexts, options: PrepareOptions): Promise<Prepared> {
  const { screening, capabilitySets } = options;
  const { system } = route.prompt;
  const query = texts.search ? undefined : route.grounding?.query;

  const variables = variableSegments(route, texts);
  const literals = tightenedLiterals(route, capabilitySets);
  const relayed = [
    ...texts.toolResults.map((content) => outsider("tool_result", { content })),
    ...(texts.proxyUser === undefined ? [] : [outsider("proxy_user", { content: texts.proxyUser })]),
  ];
  const layoutOf = (template: Template, capabilities?: readonly Capability[]): Layout =>
    activeParts(template, capabilities).map((part) =>
      part.kind === "literal" ? (literals.get(part) ?? part.text) : (variables.get(part.name) ?? ""),
    );

  const given = [...literals.values(), ...variables.values(), ...relayed];
  const hasConditions = system.parts.some(({ kind }) => kind === "conditional");
  const layouts = (hasConditions ? capabilitySets : [[]]).map((capabilities) => layoutOf(system, capabilities));
  // The query is read even when it isn't sent, so that a replay of this call masks the same text.
  if (route.grounding?.query) layouts.push(layoutOf(route.grounding.query));
  const admitted = await screening.admit(given, layouts);
  const asAdmitted = (segment: Segment) => admitted[given.indexOf(segment)] as Segment;
  const fill = (layout: Layout) => layout.map((part) => (typeof part === "string" ? part : asAdmitted(part)));

  const results = query ? await options.search(queryText(fill(layoutOf(query)))) : texts.search;
  const slot = assemblyOf(route) === "legacy" ? "system" : "block";
  const shown = await screening.admit((results ?? []).map((result) => ({ ...outsider("search", result), slot })));

  const mentioned = [system, route.grounding?.query].flatMap((template) => (template ? listVariables(template) : []));
  const unplaced = route.prompt.variables
    .filter(({ name, tier }) => tier === "untrusted" && !mentioned.includes(name))
    .flatMap(({ name }) => variables.get(name) ?? []);
  return {
    template: (capabilities) => fill(layoutOf(system, capabilities)),
    attached: [...unplaced.map(asAdmitted), ...shown, ...relayed.map(asAdmitted)],
    sources: results?.flatMap(({ url }, index) => {
      const { withheld, url: shownUrl = "", title = "" } = shown[index] as Segment;
      return withheld ? [] : [{ url: stripTagCharacters(url), title: stripTagCharacters(title), shownUrl }];
    }),
    capture: captureOf(admitted, results && shown),
  };
}

function outsider(source: Source, fields: Pick<Segment, "url" | "title" | "content">): Segment {
  return { source, tier: "untrusted", slot: "block", ...fields };
}

/** `x-trust` always moves a variable. A tier tightened in `sources` moves it only under `enforce`. */
function variableSegments({ prompt, screen }: Route, texts: RunTexts): Map<string, Segment> {
  const isTightened = screen.mode !== "off" && screen.sources.variable === "untrusted";
  return new Map(
    prompt.variables.map(({ name, tier }) => {
      const slot = tier === "untrusted" || (isTightened && screen.mode === "enforce") ? "block" : "system";
      const content = texts.variables.get(name) ?? "";
      return [name, { source: "variable", tier: isTightened ? "untrusted" : tier, slot, name, content }];
    }),
  );
}

/** The system template's own text, when `sources` takes it out of the trusted tier. */
function tightenedLiterals({ prompt, screen }: Route, capabilitySets: PrepareOptions["capabilitySets"]) {
  const literals = new Map<InlinePart, Segment>();
  const tier = screen.sources.template;
  if (screen.mode === "off" || tier === "trusted") return literals;
  const slot = tier === "untrusted" && screen.mode === "enforce" ? "block" : "system";
  for (const part of capabilitySets.flatMap((capabilities) => activeParts(prompt.system, capabilities))) {
    if (part.kind !== "literal" || literals.has(part) || part.text.trim() === "") continue;
    literals.set(part, {
      source: "template",
      tier,
      slot,
      name: `template part ${literals.size + 1}`,
      content: part.text,
    });
  }
  return literals;
}

function queryText(layout: Layout): string {
  // An empty string in place of a withheld value would join its neighbours into text that was never scanned.
  const textOf = (segment: Segment) => (segment.withheld ? "…" : segment.content);
  return layout.map((part) => (typeof part === "string" ? part : textOf(part))).join("");
}

function captureOf(admitted: Segment[], results: Segment[] | undefined): Capture {
  const from = (wanted: Source) => admitted.filter(({ source }) => source === wanted);
  const toolResults = from("tool_result").map(({ content }) => content);
  return {
    input: Object.fromEntries(from("variable").map(({ name, content }) => [name, content])),
    search: results?.map(({ url = "", title = "", content }) => ({ url, title, content })),
    tool_results: toolResults.length > 0 ? toolResults : undefined,
    proxy_user: from("proxy_user")[0]?.content,
  };
}
