import { basename, dirname, join, resolve } from "node:path";
import { isFile } from "../../files/find-files.js";
import { configFileIn, DEFAULT_PROJECT, foldersAbove } from "../load-project.js";
import { PROOF_SUFFIX } from "../proof.js";
import { isRoute, mayMention, type YamlFile, yamlFilesIn, yamlFilesUnder } from "../route-files.js";
import { referencedPath } from "../route-source.js";
import type { Workspace } from "./workspace.js";

/** The routes that use these prompts, schemas and proofs, which need not exist any more, and the files so used. */
export function findDependents(workspace: Workspace, files: ReadonlySet<string>) {
  const dependents = new Set<string>();
  const used = new Set<string>();
  if (files.size === 0) return { dependents, used };

  for (const file of files) {
    const route = file.endsWith(PROOF_SUFFIX) ? file.slice(0, -PROOF_SUFFIX.length) : "";
    if (!isFile(route)) continue;
    dependents.add(route);
    used.add(file);
  }

  const names = [...new Set([...files].map((file) => basename(file)))];
  for (const path of nearbyYamlFiles(workspace, files)) {
    if (!mayMention(path, names)) continue;
    const yaml = workspace.read(path);
    if (!isRoute(yaml, workspace.homeOf(path).isInProjectRoutes)) continue;
    // A route that does not parse can only be judged by the names in its text.
    const uses = yaml.document
      ? referencesOf(yaml).map((reference) => resolve(referencedPath(path, reference)))
      : [...files].filter((file) => yaml.text.includes(basename(file)));
    for (const file of uses.filter((each) => files.has(each))) {
      dependents.add(path);
      used.add(file);
    }
  }
  return { dependents, used };
}

/** Walking the whole repository would slow every commit, so routes are sought where they can be told from a file. */
function nearbyYamlFiles(workspace: Workspace, files: ReadonlySet<string>): Set<string> {
  const above = new Set([...files].flatMap((file) => [...foldersAbove(file)]));
  const beside = new Set([...files].flatMap((file) => [dirname(file), dirname(dirname(file))]));
  const projects = new Set([
    workspace.project,
    ...beside,
    ...[...above].flatMap((folder) => [join(folder, DEFAULT_PROJECT), ...(configFileIn(folder) ? [folder] : [])]),
  ]);
  return new Set([
    ...[...projects].flatMap((project) => yamlFilesUnder(join(project, "routes"))),
    ...[...beside].flatMap(yamlFilesIn),
  ]);
}

function referencesOf({ document }: YamlFile): string[] {
  const { schema, prompt, tools } = Object(document?.value);
  const toolSchemas = Array.isArray(tools) ? tools.map((tool) => tool?.input_schema) : [];
  return [schema, prompt?.system, ...toolSchemas].filter((reference) => typeof reference === "string");
}
