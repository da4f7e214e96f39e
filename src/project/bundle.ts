import { relative, sep } from "node:path";
import { type Diagnostic, InputError, ModelrigError, type Problem } from "../base/errors.js";
import { isRecord, parseJson } from "../base/json.js";
import type { RigConfig } from "../base/rig-config.js";
import { resolveDetectors } from "../detect/catalog.js";
import { checkValueCount } from "../files/parse-json.js";
import type { Path } from "../files/positions.js";
import { readDocument, type SourceDocument } from "../files/read-document.js";
import { fileError, readText } from "../files/read-text.js";
import { isError, validItems } from "./file-check.js";
import { configFileIn, type Project, withMaskFor } from "./load-project.js";
import { readRouteFiles, resolveAll } from "./load-routes.js";
import { resolveConfig } from "./resolve-config.js";
import type { Resolution } from "./resolve-route.js";
import type { Route } from "./route.js";
import { diskSource, type RouteSource, readYamlFile, referencedPath, type YamlFile } from "./route-files.js";

const BUNDLE_KIND = "modelrig-bundle";
const BUNDLE_VERSION = 1;

/** Raw text throughout: the gateway resolves it with the loader that `validate` uses. */
export interface Bundle {
  kind: typeof BUNDLE_KIND;
  version: number;
  config: RigConfig;
  /** `files` holds each prompt and schema under the path that the route gives for it. */
  routes: { file: string; text: string; files: Record<string, string> }[];
}

/** Throws an `InputError` when a route has errors, or would behave differently on a gateway. */
export function createBundle(project: Project): Bundle {
  const files = readRouteFiles(project);
  const referenced = new Map<string, Map<string, string>>();
  const recordingSource = (routeFile: string): RouteSource => {
    const texts = new Map<string, string>();
    referenced.set(routeFile, texts);
    return (reference) => {
      const found = diskSource(routeFile)(reference);
      if (found) texts.set(reference, found.text);
      return found;
    };
  };
  const resolutions = resolveAll(files, project.config, recordingSource);

  // The agent, its MCP servers and the event webhook are not served, and they are where secrets are kept.
  const { moderator, tripwire, moderation, actions, classification, mask, providers, search, retention } =
    project.config;
  const config = { moderator, tripwire, moderation, actions, classification, mask, providers, search, retention };
  const configFile = configFileIn(project.dir);
  if (files.length === 0 && !configFile) {
    throw new ModelrigError("export/empty", `${project.dir} holds no routes and no rig.yaml. Name one with --project.`);
  }
  const errors = [
    ...resolutions.flatMap(checkExportable),
    ...(configFile ? checkExportableConfig(configFile, config) : []),
  ];
  if (errors.length > 0) throw new InputError(errors);

  return {
    kind: BUNDLE_KIND,
    version: BUNDLE_VERSION,
    config,
    routes: files.map(({ file, text }) => ({
      file: relative(project.dir, file).replaceAll(sep, "/"),
      text,
      files: Object.fromEntries(referenced.get(file) ?? []),
    })),
  };
}

/** Resolves a bundle as a project is resolved. Nothing but the bundle is read. */
export function loadBundle(file: string): { config: RigConfig; routes: Route[] } {
  const bundle = readBundle(file);
  const { config, diagnostics } = resolveConfig(`${file}#config`, () => JSON.stringify(bundle.config, null, 2));
  if (diagnostics.some(isError)) throw new InputError(diagnostics);

  const sources = new Map<string, RouteSource>();
  const files = bundle.routes.map((entry): YamlFile => {
    const routeFile = `${file}#${entry.file}`;
    sources.set(routeFile, (reference) => {
      const text = Object.hasOwn(entry.files, reference) ? entry.files[reference] : undefined;
      return text === undefined ? undefined : { file: `${file}#${referencedPath(entry.file, reference)}`, text };
    });
    return readYamlFile(routeFile, () => entry.text);
  });
  const resolutions = resolveAll(files, config, (routeFile) => sources.get(routeFile) as RouteSource);
  const errors = resolutions.flatMap(checkExportable);
  if (errors.length > 0) throw new InputError(errors);
  const routes = resolutions.map(({ route }) => route);
  return {
    config: withMaskFor(
      [config, ...routes].map(({ classification }) => classification),
      config,
    ),
    routes,
  };
}

function readBundle(file: string): Bundle {
  const text = readText(file);
  checkValueCount(text, file);
  const bundle = Object(parseJson(text));
  if (bundle.kind === BUNDLE_KIND && typeof bundle.version === "number" && bundle.version > BUNDLE_VERSION) {
    const message = `the bundle has format version ${bundle.version}, and this modelrig reads up to ${BUNDLE_VERSION}`;
    throw fileError(file, "bundle/newer-version", message, "upgrade modelrig");
  }
  const isEntry = (entry: unknown) =>
    isRecord(entry) &&
    isRecord(entry.files) &&
    [entry.file, entry.text, ...Object.values(entry.files)].every((value) => typeof value === "string");
  const { kind, version, config, routes } = bundle;
  const isWhole = isRecord(config) && Array.isArray(routes) && routes.every(isEntry);
  if (kind === BUNDLE_KIND && version === BUNDLE_VERSION && isWhole) {
    if (new Set(routes.map((entry) => entry.file)).size === routes.length) return bundle;
  }
  throw fileError(file, "bundle/invalid", "the file is not a whole modelrig bundle", "write it with `modelrig export`");
}

const SECRET_PARAMETER = /key|token|secret|pass|auth|sig|credential|^code$/i;

/** What keeps a valid route from travelling in a bundle. */
function checkExportable({ route, check }: Resolution): Diagnostic[] {
  const { detectors, sidecar } = check.content.screen ?? {};
  const needsWeights = (id: string) => route.screen.detectors.includes(id) && resolveDetectors([id])[0]?.missing;
  const classifiers = route.screen.mode === "enforce" ? validItems(detectors).filter(([id]) => needsWeights(id)) : [];
  return [
    ...classifiers.map(([id, index]) =>
      check.document.at(["screen", "detectors", index], {
        severity: "error",
        code: "export/classifier-weights",
        message: `a route that enforces with \`${id}\` cannot be exported`,
        why: "a bundle cannot ensure that the gateway has this classifier's weights, so it might enforce less than you tested.",
        fix: "self-host the route with `modelrig serve --project`, or drop the classifier from the enforce policy. `patterns@v1` and `classifier:builtin@v1` both export",
      }),
    ),
    ...findSecret(() => check.document, ["screen", "sidecar", "endpoint"], sidecar?.endpoint),
  ];
}

function checkExportableConfig(file: string, { moderator, providers = {}, search }: RigConfig): Diagnostic[] {
  const document = () => readDocument(file);
  return [
    ...Object.entries(providers).flatMap(([name, { base_url, headers = {} }]) => [
      ...findSecret(document, ["providers", name, "base_url"], base_url),
      ...Object.entries(headers)
        .filter(([header, value]) => SECRET_PARAMETER.test(header) && !value.includes("${"))
        .map(([header]) => secretAt(document(), ["providers", name, "headers", header], SECRET_IN_HEADER)),
    ]),
    ...findSecret(document, ["search", "base_url"], search?.base_url),
    ...findSecret(document, ["moderator"], moderator),
  ];
}

function findSecret(document: () => SourceDocument, path: Path, url = ""): Diagnostic[] {
  if (![...(URL.parse(url)?.searchParams.keys() ?? [])].some((name) => SECRET_PARAMETER.test(name))) return [];
  return [secretAt(document(), path, SECRET_IN_URL)];
}

const SECRET_IN_URL = {
  code: "export/secret-in-url",
  message: "seems to hold a credential in its query",
  fix: "remove it from the URL. A provider's key belongs in the variable that `api_key_env` names",
};
const SECRET_IN_HEADER = {
  code: "export/secret-in-header",
  message: "seems to hold a credential",
  fix: `put it in an environment variable, and write \${NAME} in its place`,
};

function secretAt(document: SourceDocument, path: Path, { code, message, fix }: typeof SECRET_IN_URL): Diagnostic {
  const why = "a bundle is copied between machines, so it never carries secrets.";
  const problem: Problem = { severity: "error", code, message: `\`${path.join(".")}\` ${message}`, why, fix };
  const { excerpt: _secret, ...diagnostic } = document.at(path, problem);
  return diagnostic;
}
