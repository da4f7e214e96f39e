import type { Diagnostic, Problem } from "../core/diagnostic.js";
import { type Path, readDocument, type SourceDocument } from "../core/read-document.js";
import type { RigConfig } from "../core/rig-config.js";
import { resolveDetectors } from "../detect/catalog.js";
import { itemsOf } from "./file-check.js";
import type { Resolution } from "./resolve-route.js";

const SECRET_PARAMETER = /key|token|secret|pass|auth|sig|credential|^code$/i;

/** What keeps a valid route from travelling in a bundle. */
export function checkExportable({ route, check }: Resolution): Diagnostic[] {
  const { detectors, sidecar } = check.content.screen ?? {};
  const needsWeights = (id: string) => route.screen.detectors.includes(id) && resolveDetectors([id])[0]?.missing;
  const classifiers = route.screen.mode === "enforce" ? itemsOf(detectors).filter(([id]) => needsWeights(id)) : [];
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

export function checkExportableConfig(file: string, { providers = {}, search }: RigConfig): Diagnostic[] {
  const document = () => readDocument(file);
  return [
    ...Object.entries(providers).flatMap(([name, { base_url }]) =>
      findSecret(document, ["providers", name, "base_url"], base_url),
    ),
    ...findSecret(document, ["search", "base_url"], search?.base_url),
  ];
}

function findSecret(document: () => SourceDocument, path: Path, url = ""): Diagnostic[] {
  if (![...(URL.parse(url)?.searchParams.keys() ?? [])].some((name) => SECRET_PARAMETER.test(name))) return [];
  const problem: Problem = {
    severity: "error",
    code: "export/secret-in-url",
    message: `\`${path.join(".")}\` seems to hold a credential in its query`,
    why: "a bundle is copied between machines, so it never carries secrets.",
    fix: "remove it from the URL. A provider's key belongs in the variable that `api_key_env` names",
  };
  const { excerpt: _secret, ...diagnostic } = document().at(path, problem);
  return [diagnostic];
}
