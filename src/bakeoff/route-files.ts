import { format, parse } from "node:path";
import type { ProviderConfig } from "../base/rig-config.js";
import { isFile } from "../files/find-files.js";
import { readDocument } from "../files/read-document.js";
import { providerOf } from "../models/providers.js";
import { findMissingKey, resolveEndpoint } from "../models/resolve-endpoint.js";
import { type Project, projectFor } from "../project/load-project.js";
import { findRoute } from "../project/load-routes.js";
import { proofPath, writeProof } from "../project/proof.js";
import { resolveRoute } from "../project/resolve-route.js";
import { eligibleCandidates, type Route, type RouteChange } from "../project/route.js";
import { type RouteSource, referencedPath } from "../project/route-files.js";
import { recordedModels, withStandInFor } from "../trials/recording.js";
import type { BakeoffRun } from "./bakeoff-run.js";

/** A route that is named by its file runs in its own project, with those providers, search and captures. */
export function openRoute(
  name: string,
  folder: string | undefined,
): { route: Route; project: Project; files: string[] } {
  const project = projectFor(name, folder);
  const route = findRoute(project, name);
  return { route, project, files: listRouteFiles(route, project) };
}

/** The route's file, its prompt and its schemas. */
function listRouteFiles({ file }: Route, { config }: Project): string[] {
  const files = [file];
  const noting: RouteSource = (reference) => {
    files.push(referencedPath(file, reference));
    return undefined;
  };
  resolveRoute(readDocument(file), noting, config);
  return files;
}

/** `routes/brief.yaml` and `.cases.csv` give `routes/brief.cases.csv`. */
export function besideRoute({ file }: Route, suffix: string): string {
  const { dir, name } = parse(file);
  return format({ dir, base: name + suffix });
}

type Providers = Record<string, ProviderConfig>;

export interface Replies {
  /** Answers in both arms, or in the first arm of a swap. */
  model: string;
  providers: Providers;
  replay?: string;
  /** The unset variable that made the run fall back on the route's recording. */
  missingKey?: string;
}

/** Calls are live unless a replay was asked for. With no model named and no key set, the route's recording is replayed. */
export function chooseReplies(
  route: Route,
  providers: Providers,
  flags: { candidate?: string; swap?: string; against?: string; record?: string; replay?: string; dryRun?: boolean },
): Replies {
  const { candidate, swap, record, dryRun } = flags;
  const wanted = candidate ?? ownModel(route);
  if (record) return { model: wanted, providers, replay: flags.replay };

  const recording = besideRoute(route, ".recording.jsonl");
  const mayFallBack = !(candidate || swap || flags.against || dryRun || flags.replay) && isFile(recording);
  const missingKey = mayFallBack
    ? findMissingKey(resolveEndpoint(providerOf(wanted), providers, process.env))
    : undefined;
  const replay = missingKey ? recording : flags.replay;
  if (!replay) return { model: wanted, providers };

  const recorded = recordedModels(replay).filter((id) => id !== swap);
  const model = candidate || recorded.includes(wanted) ? wanted : (recorded[0] ?? wanted);
  return { model, providers: withStandInFor(model, providers), replay, missingKey };
}

/** Records a run beside its route, and says what it did. A proof holds figures, and nothing of the cases. */
export function saveProof(route: Route, change: RouteChange, run: BakeoffRun): string {
  const { verdict, margin, conformance, value_accuracy, agreement } = run;
  // An inconclusive run shows nothing, so it neither makes a proof nor undoes one.
  if (verdict === "inconclusive") {
    const earlier = proofPath(route.file);
    return `No proof was saved, because the run is inconclusive.${isFile(earlier) ? ` ${earlier} is unchanged.` : ""}`;
  }
  const cases = run.cases.filter(({ rounds }) => rounds.some((round) => "agree" in round));
  const measured = Object.entries({ conformance, value_accuracy }).filter(([, { ci }]) => ci !== null);
  const file = writeProof(route, {
    change,
    verdict,
    model: run.models.spotlight,
    cases: new Set(cases.map(({ group }) => group)).size,
    margin,
    deltas: Object.fromEntries(measured),
    agreement,
    replayed: run.run.replayed_models.length > 0,
  });
  return `Saved the verdict, ${verdict}, in ${file}. Commit it with the route.`;
}

/** The model that serves the route while none fails. */
export function ownModel(route: Route): string {
  return eligibleCandidates(route)[0]?.id ?? "";
}
