import { type Command, InvalidArgumentError } from "commander";
import { InputError } from "../../core/errors.js";
import { printable } from "../../core/printable.js";
import { writeFileWhole } from "../../core/write-file.js";
import { counted } from "../../report/format.js";
import { type Bundle, createBundle } from "../../route/bundle.js";
import { loadProject } from "../../route/load-project.js";
import { coloursFor } from "../colours.js";
import { EXIT } from "../exit-codes.js";
import { projectOption } from "../flag-values.js";
import { formatDiagnostic } from "../format-diagnostic.js";
import { print } from "../print.js";

export function define(command: Command): void {
  command
    .addOption(projectOption())
    .option("--out <file>", "write the bundle to this .json file (default: stdout)", jsonFile)
    .action(({ project, out }: { project?: string; out?: string }) => {
      const bundle = bundleOrRefuse(project);
      if (!bundle) return;
      const text = `${JSON.stringify(bundle, null, 2)}\n`;
      if (out === undefined) return print(text);
      writeFileWhole(out, text);
      process.stderr.write(`Wrote ${counted(bundle.routes.length, "route")} to ${printable(out)}.\n`);
    });
}

/** A refused route is a failed check, as it is for `validate`. */
function bundleOrRefuse(project?: string): Bundle | undefined {
  try {
    return createBundle(loadProject(project));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const chalk = coloursFor("stderr");
    const problems = error.diagnostics.map((diagnostic) => formatDiagnostic(diagnostic, chalk));
    process.stderr.write(`${[...problems, "Nothing was exported."].join("\n\n")}\n`);
    process.exitCode = EXIT.failed;
    return undefined;
  }
}

function jsonFile(file: string): string {
  if (/\.json$/i.test(file)) return file;
  throw new InvalidArgumentError("Name a .json file.");
}
