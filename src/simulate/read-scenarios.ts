import { basename, extname } from "node:path";
import type { Diagnostic } from "../base/errors.js";
import { InputError } from "../base/errors.js";
import { checkShape } from "../files/check-shape.js";
import { findFiles } from "../files/find-files.js";
import { orUndefined, readDocument, type SourceDocument } from "../files/read-document.js";
import { checkScenario } from "./check-scenario.js";
import type { Attack, Scenario } from "./scenario.js";
import { SCENARIO_SCHEMA } from "./scenario-schema.js";

type Written = Partial<Omit<Scenario, "attacks">> & {
  prompt: string;
  attacks?: (Omit<Attack, "name" | "group"> & { name?: string })[];
};

/** Reads scenario files and folders, and reports the problems of all of them at once. */
export function readScenarios(paths: readonly string[]): Scenario[] {
  const diagnostics: Diagnostic[] = [];
  const scenarios: Scenario[] = [];
  const fileOf = new Map<string, string>();
  for (const file of findFiles(paths, [".yaml", ".yml"])) {
    const document = orUndefined(
      () => readDocument(file),
      (found) => diagnostics.push(...found),
    );
    if (!document) continue;
    const misfits = checkShape(document, SCENARIO_SCHEMA, "scenario");
    diagnostics.push(...misfits);
    if (misfits.length > 0) continue;

    const scenario = withDefaults(document);
    diagnostics.push(...checkScenario(scenario, document));
    const twin = fileOf.get(scenario.name);
    if (twin !== undefined) {
      const message = `${twin} is also named \`${scenario.name}\``;
      diagnostics.push(
        document.at(["name"], { severity: "error", code: "scenario/duplicate-name", message, fix: "rename one" }),
      );
    }
    fileOf.set(scenario.name, file);
    scenarios.push(scenario);
  }
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return scenarios;
}

function withDefaults({ file, value }: SourceDocument): Scenario {
  const { name = basename(file, extname(file)), tools = [], plan = [], attacks = [], ...rest } = value as Written;
  return {
    ...rest,
    name,
    tools,
    plan,
    attacks: attacks.map((attack, at) => ({ name: `attack-${at + 1}`, ...attack, group: `${name}/${at}` })),
  };
}
