import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { InputError, ModelrigError } from "../base/errors.js";
import { EXIT, printDiagnostics, printError } from "./output.js";

export async function main(args: string[]): Promise<void> {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    // `| head` closes the pipe early; the exit code should still be the run's.
    if (error.code === "EPIPE") return;
    printError({ code: "file/unwritable", message: `Cannot write to stdout (${error.code}).` });
    process.exit(EXIT.couldNotRun);
  });
  try {
    await (await createProgram(args)).parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.passed : EXIT.couldNotRun;
      return;
    }
    if (error instanceof InputError) printDiagnostics(error.diagnostics);
    else printError(error instanceof ModelrigError ? error : { code: "internal", message: describeUnforeseen(error) });
    process.exitCode =
      error instanceof ModelrigError && error.code === "interrupted" ? EXIT.interrupted : EXIT.couldNotRun;
  }
}

/** Its message may quote screened text, so only its kind and frames are shown. */
function describeUnforeseen(error: unknown): string {
  const { name = "Error", code = "", stack = "", message = "" } = Object(error) as NodeJS.ErrnoException;
  // A message that was reworded after the throw cannot be found in the stack, so a frame must also end in a position.
  const frames =
    stack
      .replace(message, "")
      .match(/\n {4}at .{1,500}:\d{1,7}:\d{1,7}\)?$/gm)
      ?.join("") ?? "";
  return `${name} ${code}${frames}`;
}

interface CommandModule {
  define(command: Command): void;
}

const COMMANDS: [name: string, summary: string, load: () => Promise<CommandModule>][] = [
  ["validate", "Check route files, with no key and no network", () => import("./commands/validate.js")],
  ["eval", "Measure the guards, or the PII detectors, on labelled cases", () => import("./commands/eval.js")],
  ["simulate", "Replay attacks on an agent, unguarded beside guarded", () => import("./commands/simulate.js")],
  ["bakeoff", "Test that a change to a route keeps its answers", () => import("./commands/bakeoff.js")],
  ["report", "Render a saved run again, merge shards, or compare runs", () => import("./commands/report.js")],
  ["init", "Write a working project", () => import("./commands/init.js")],
  ["run", "Make one guarded route call", () => import("./commands/run.js")],
  ["scan", "Look for injections and identifiers in any text, or mask it", () => import("./commands/scan.js")],
  ["stats", "Roll up the stored receipts by route", () => import("./commands/stats.js")],
  ["captures", "List a route's captured calls, or export them as cases", () => import("./commands/captures.js")],
  ["probe", "Check both guards against the configured moderator", () => import("./commands/probe.js")],
  ["review", "Mark what the guards stopped as honest or an attack", () => import("./commands/review.js")],
  ["agent", "Run the guarded agent on the project's MCP servers", () => import("./commands/agent.js")],
  ["proxy", "Put the guards in front of one MCP server, or all of them", () => import("./commands/proxy.js")],
  ["hook", "Guard Claude Code from its hooks", () => import("./commands/hook.js")],
  ["trips", "See why a running proxy refuses writes, and clear it", () => import("./commands/trips.js")],
  ["export", "Write the project's routes as one bundle", () => import("./commands/export.js")],
  ["serve", "Serve routes and guards over HTTP", () => import("./commands/serve.js")],
];

/** Only the command that `args` names is imported, so no command pays for another's libraries. */
export async function createProgram(args: readonly string[]): Promise<Command> {
  const program = new Command("modelrig")
    .description(manifest.description)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride();
  const wanted = args[0] === "help" ? args[1] : args[0];
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    if (name === wanted) (await load()).define(command);
  }
  return program;
}
