import { type BakeoffCase, withGroups } from "../../bakeoff/bakeoff-case.js";
import { problemWith, readCases } from "../../bakeoff/read-cases.js";
import { ModelrigError } from "../../base/errors.js";
import type { Route } from "../../project/route.js";
import { isFile } from "../../project/route-source.js";
import { counted } from "../../report/format.js";
import { besideRoute } from "./beside-route.js";

const SUFFIXES = ["jsonl", "json", "yaml", "yml", "csv", "tsv"].map((extension) => `.cases.${extension}`);
const LATEST_CAPTURES = 1_000;

export interface FoundCases {
  cases: BakeoffCase[];
  /** Absent for captures. */
  file?: string;
  notes: string[];
}

/** The named file, or else the one beside the route, or else the route's captures. */
export async function findCases(
  route: Route,
  stateDir: string,
  flags: { cases?: string; captures?: boolean },
): Promise<FoundCases> {
  const beside = flags.captures ? [] : SUFFIXES.map((suffix) => besideRoute(route, suffix)).filter(isFile);
  const [file, other] = flags.cases === undefined ? beside : [flags.cases];
  if (other)
    throw new ModelrigError("bakeoff/two-case-files", `Both ${file} and ${other} exist. Name one with --cases.`);
  if (file === undefined) return capturedCases(route, stateDir);
  return { cases: await readCases(file, route), file, notes: [`The cases are from ${file}.`] };
}

async function capturedCases(route: Route, stateDir: string): Promise<FoundCases> {
  const { readStore } = await import("../../store/store.js");
  const captures = await readStore(stateDir, (store) => store.captures(route.name, LATEST_CAPTURES));
  const fitting = captures
    .map(({ id, input, search, tool_results, proxy_user }) => ({
      id,
      given: { input, search, toolResults: tool_results, proxyUser: proxy_user },
    }))
    .filter(({ given }) => problemWith(route, given) === undefined);
  const outdated = captures.length - fitting.length;
  const notes =
    outdated > 0 ? [`Left out for not fitting the route's variables: ${counted(outdated, "capture")}.`] : [];
  if (fitting.length === 0) {
    const remedy = `Give --cases FILE, write ${besideRoute(route, ".cases.jsonl")}, or set \`capture: true\` and run the route.`;
    throw new ModelrigError("bakeoff/no-cases", [`${route.name} has no cases.`, ...notes, remedy].join(" "));
  }
  return { cases: withGroups(fitting), notes: ["The cases are the route's latest captures.", ...notes] };
}
