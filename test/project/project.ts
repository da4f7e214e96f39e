import { join } from "node:path";
import { loadProject } from "../../src/project/load-project.js";
import { findRoute } from "../../src/project/load-routes.js";
import { tempFolder } from "../support/cli.js";

export type Files = Record<string, string | Uint8Array | undefined>;

const BASE = {
  route: "brief",
  version: "1",
  schema: "./brief.json",
  candidates: "[{ provider: anthropic, model: claude-haiku-5-5 }]",
  prompt: "{ system: ./brief.txt, variables: [topic] }",
};

/** A route file's text: the base route with these top-level keys replaced, added or (when `undefined`) removed. */
export function routeText(keys: Record<string, string | undefined> = {}) {
  const entries = Object.entries({ ...BASE, ...keys }).filter(([, value]) => value !== undefined);
  return entries.map(([key, value]) => `${key}: ${value}\n`).join("");
}

/** A repository whose `modelrig/` holds one sound route, with these files (named from `modelrig/`) changed. */
export function repository(changes: Files = {}) {
  const files: Files = {
    "routes/brief.yaml": routeText(),
    "routes/brief.txt": "Write about {{topic}}.\n",
    "routes/brief.json": '{ "type": "object", "properties": { "title": { "type": "string" } } }\n',
    ...changes,
  };
  const present = Object.entries(files).filter(([, content]) => content !== undefined);
  const root = tempFolder(Object.fromEntries(present.map(([name, content]) => [join("modelrig", name), content])));
  const dir = join(root, "modelrig");
  return { root, dir, path: (name: string) => join(dir, name), route: () => findRoute(loadProject(dir), "brief") };
}

export const withKeys = (keys: Record<string, string | undefined>): Files => ({ "routes/brief.yaml": routeText(keys) });

export const EVIDENCE = {
  change: { kind: "spotlight" },
  verdict: "equivalent",
  model: "anthropic/claude-haiku-5-5",
  cases: 120,
  margin: 0.05,
  deltas: { conformance: { delta: 0, ci: [-0.031, 0.031] } },
} as const;
