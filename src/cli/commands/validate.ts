import { extname } from "node:path";
import { Chalk, type ChalkInstance } from "chalk";
import { type Command, InvalidArgumentError } from "commander";
import { writeFileWhole } from "../../files/write-file.js";
import { checkFiles, type Validation } from "../../project/validate/check-files.js";
import { renderGithub, renderSarif, renderText } from "../../project/validate/render-validation.js";
import { formatJson } from "../../report/escape.js";
import { formatOption, projectOption } from "../flag-values.js";
import { coloursFor, EXIT, print } from "../output.js";

const RENDERERS = {
  text: renderText,
  json: formatJson,
  github: renderGithub,
  sarif: renderSarif,
} satisfies Record<string, (validation: Validation, chalk: ChalkInstance) => string>;
type Format = keyof typeof RENDERERS;

const FORMATS_BY_EXTENSION: Record<string, Format | undefined> = { ".txt": "text", ".json": "json", ".sarif": "sarif" };

interface Flags {
  format: Format;
  out?: { file: string; format: Format }[];
  project?: string;
  strict?: boolean;
  staged?: boolean;
}

export function define(command: Command): void {
  command
    .argument(
      "[paths...]",
      "routes, folders, rig.yaml, or the prompts and schemas that routes use (default: the project)",
    )
    .addOption(projectOption())
    .option("--strict", "fail on advisories too")
    .option("--staged", "check the routes that the staged changes affect, as they will be committed")
    .addOption(formatOption(Object.keys(RENDERERS)))
    .option("--out <file>", "also write a .txt, .json or .sarif file (repeatable)", addOutput)
    .action(async (paths: string[], { format, out = [], project, strict, staged }: Flags) => {
      const validation = await checkFiles({ paths, project, strict, staged });
      print(RENDERERS[format](validation, coloursFor("stdout")));
      for (const each of out) writeFileWhole(each.file, RENDERERS[each.format](validation, new Chalk({ level: 0 })));
      process.exitCode = validation.ok ? EXIT.passed : EXIT.failed;
    });
}

function addOutput(file: string, earlier: Flags["out"] = []): Flags["out"] {
  const format = /\.sarif\.json$/i.test(file) ? "sarif" : FORMATS_BY_EXTENSION[extname(file).toLowerCase()];
  if (!format) throw new InvalidArgumentError("Name a .txt, .json or .sarif file.");
  return [...earlier, { file, format }];
}
