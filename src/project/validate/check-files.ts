import { dirname } from "node:path";
import { cached, groupBy } from "../../base/collections.js";
import type { Diagnostic } from "../../base/errors.js";
import { holdsIdentifiers } from "../../base/rig-config.js";
import type { MaskMode, ScreenMode } from "../../base/screen-policy.js";
import { IDENTIFIER_CLASSES } from "../../detect/pii/classes.js";
import { hideSecretLines, isError } from "../file-check.js";
import { readStagedCommit } from "../git.js";
import { configFileIn, routeClassifications, withMaskFor } from "../load-project.js";
import { checkDuplicates } from "../load-routes.js";
import { type PhiPosture, phiPosture } from "../phi-posture.js";
import { resolveConfig } from "../resolve-config.js";
import { type Resolution, resolveRoute } from "../resolve-route.js";
import type { Route } from "../route.js";
import { DISK, diskSource, isRoute, mayMention, yamlFilesUnder } from "../route-files.js";
import { adviseOnClassifiers, adviseOnGrounding } from "./advise.js";
import { openWorkspace, selectFiles } from "./select-files.js";

export interface ValidateOptions {
  /** Routes, folders, rig.yaml, or the prompts and schemas that routes use. Default: the project. */
  paths?: readonly string[];
  /** The project that is checked when no path is given. Default: `./modelrig`. */
  project?: string;
  /** Advisories fail too. */
  strict?: boolean;
  /** Checks the routes that the staged changes affect, as they stand in git's index, in place of the whole project. */
  staged?: boolean;
}

export interface FileResult {
  file: string;
  ok: boolean;
  /** Each has its own `file`, which may be the route's prompt or schema. */
  diagnostics: Diagnostic[];
  /** How many more there are, past the limit for one file. */
  omitted?: number;
}

export interface RouteResult extends FileResult {
  route: string | null;
  /** Absent when the file does not parse. */
  posture?: {
    phi: boolean;
    mask_mode: MaskMode;
    screen_mode: ScreenMode;
    mask: boolean;
    zero_retention: boolean;
    sidecar: boolean;
    unmet: PhiPosture["unmet"];
  } & MaskCoverage;
}

export interface ConfigResult extends FileResult {
  /** The detectors that mask for a remote moderator and for the agent's model. Absent when neither is masked. */
  masks?: { moderator: string[]; agent: string[] };
}

export interface Validation {
  kind: "validate";
  version: 1;
  ok: boolean;
  routes: RouteResult[];
  configs: ConfigResult[];
  skipped: string[];
}

const MAX_DIAGNOSTICS = 100;

/** A faulty route is a result; only a wrong path throws. */
export async function checkFiles(options: ValidateOptions): Promise<Validation> {
  const commit = options.staged ? readStagedCommit() : undefined;
  const tree = commit?.tree ?? DISK;
  const workspace = openWorkspace(tree, options.project);
  const selection = selectFiles(workspace, options.paths ?? [], commit?.changed);

  const projects = new Map<string, { file?: string } & ReturnType<typeof resolveConfig>>();
  const projectAt = (folder: string) =>
    cached(projects, folder, () => {
      const path = configFileIn(folder, tree);
      const file = path && workspace.show(path);
      return file ? { file, ...resolveConfig(file, () => tree.read(file), tree) } : { config: {}, diagnostics: [] };
    });
  for (const path of selection.configs) projectAt(dirname(path));

  const resolutions = new Map<string, Resolution | undefined>();
  const resolveFile = (path: string) =>
    cached(resolutions, path, () => {
      const { file, document } = workspace.read(path);
      return (
        document && resolveRoute(document, diskSource(file, tree), projectAt(workspace.locate(path).project).config)
      );
    });

  // A name can clash with a route that wasn't passed, as when a commit adds a copy of an older file.
  const scopes = groupBy(selection.routes.keys(), (path) => workspace.locate(path).routesFolder ?? dirname(path));
  for (const [folder, [first = "", ...rest]] of scopes) {
    const passed = [first, ...rest].flatMap((path) => resolveFile(path) ?? []);
    const names = passed.map(({ route }) => route.name).filter(Boolean);
    const neighbours = (workspace.locate(first).routesFolder ? yamlFilesUnder(folder, tree) : []).filter(
      (path) => !selection.routes.has(path) && mayMention(path, names, tree) && isRoute(workspace.read(path), true),
    );
    checkDuplicates([...passed, ...neighbours.flatMap((path) => resolveFile(path) ?? [])]);
  }

  const routes: RouteResult[] = [];
  for (const [path, { file, diagnostics }] of selection.routes) {
    const resolution = resolveFile(path);
    if (resolution) {
      await adviseOnClassifiers(resolution);
      adviseOnGrounding(resolution, tree);
    }
    // A rig.yaml that cannot be read has its own error, and may well declare the provider.
    const isConfigUnread = projectAt(workspace.locate(path).project).diagnostics[0]?.code.startsWith("file/");
    const found = resolution?.diagnostics.filter(({ code }) => !(isConfigUnread && code === "route/unknown-provider"));
    const result = fileResult(file, found ?? diagnostics, options);
    routes.push({
      route: resolution?.route.name || null,
      ...result,
      ...(resolution && { posture: summarisePosture(resolution) }),
    });
  }
  const configs = [...projects].flatMap(([folder, { file, config, diagnostics }]): ConfigResult[] => {
    if (!file) return [];
    const moderator = withMaskFor([config.classification, ...routeClassifications(folder, tree)], config).mask
      ?.detectors;
    const masks = moderator && { moderator, agent: holdsIdentifiers(config.classification) ? moderator : [] };
    return [{ ...fileResult(file, diagnostics, options), ...(masks && { masks }) }];
  });
  const ok = [...routes, ...configs].every((result) => result.ok);
  return { kind: "validate", version: 1, ok, routes, configs, skipped: selection.skipped.map(workspace.show) };
}

function fileResult(file: string, all: readonly Diagnostic[], { strict }: ValidateOptions): FileResult {
  const rank = (diagnostic: Diagnostic) => (isError(diagnostic) ? 0 : 2) + (diagnostic.file === file ? 0 : 1);
  const sorted = all.toSorted((a, b) => rank(a) - rank(b) || a.line - b.line || (a.column ?? 0) - (b.column ?? 0));
  return {
    file,
    ok: strict ? all.length === 0 : !all.some(isError),
    diagnostics: sorted.slice(0, MAX_DIAGNOSTICS).map(hideSecretLines),
    ...(all.length > MAX_DIAGNOSTICS && { omitted: all.length - MAX_DIAGNOSTICS }),
  };
}

function summarisePosture({ route }: Resolution): RouteResult["posture"] {
  const { masked, zeroRetention, sidecar, unmet } = phiPosture(route);
  return {
    phi: route.classification === "phi",
    mask_mode: route.mask.mode,
    screen_mode: route.screen.mode,
    mask: masked,
    zero_retention: zeroRetention,
    sidecar,
    unmet,
    ...maskCoverage(route),
  };
}

/** Safe Harbor classes by name. "Masked" means that a detector looks for the class, not that it finds every one. */
export interface MaskCoverage {
  masked: string[];
  partly_masked: string[];
  not_masked: string[];
}

function maskCoverage(route: Route): MaskCoverage {
  const { masked, sidecar } = phiPosture(route);
  const coverage: MaskCoverage = { masked: [], partly_masked: [], not_masked: [] };
  for (const { name, detectors } of IDENTIFIER_CLASSES) {
    const parts = detectors.map(
      (slug) => (sidecar && (slug === "name" || slug === "address")) || route.mask.detectors.includes(`pii:${slug}@v1`),
    );
    if (!masked || !parts.includes(true)) coverage.not_masked.push(name);
    else coverage[parts.includes(false) ? "partly_masked" : "masked"].push(name);
  }
  return coverage;
}
