import { type Command, InvalidArgumentError } from "commander";
import { InputError } from "../../base/errors.js";
import { printable } from "../../base/text.js";
import { writeFileWhole } from "../../files/write-file.js";
import { type Bundle, createBundle } from "../../project/bundle.js";
import { loadProject } from "../../project/load-project.js";
import { formatJson } from "../../report/escape.js";
import { counted } from "../../report/format.js";
import { projectOption } from "../flag-values.js";
import { EXIT, print, printDiagnostics } from "../output.js";

export function define(command: Command): void {
  command
    .addOption(projectOption())
    .option("--out <file>", "write the bundle to this .json file (default: stdout)", jsonFile)
    .action(({ project, out }: { project?: string; out?: string }) => {
      const bundle = bundleOrRefuse(project);
      if (!bundle) return;
      const text = formatJson(bundle);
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
    printDiagnostics(error.diagnostics);
    process.stderr.write("\nNothing was exported.\n");
    process.exitCode = EXIT.failed;
    return undefined;
  }
}

function jsonFile(file: string): string {
  if (/\.json$/i.test(file)) return file;
  throw new InvalidArgumentError("Name a .json file.");
}
