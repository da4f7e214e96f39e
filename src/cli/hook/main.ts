// A coding agent starts the hook twice for each tool call, and waits for it. So it has an entry of its own, which loads
// neither the parser of the full command line nor its colours.
import { parseArgs } from "node:util";
import { ModelrigError } from "../../base/errors.js";
import { type HookFlags, runHook } from "./run-hook.js";

/** The exit code that makes the client block the call. */
const COULD_NOT_RUN = 2;

/** Answers the event on stdin. Returns `false`, having read nothing, if `args` are for the full command, as `--help` is. */
export async function answerEvent(args: string[]): Promise<boolean> {
  const flags = parseFlags(args);
  if (!flags) return false;
  try {
    process.stdout.write(await runHook(flags));
  } catch (error) {
    // An unforeseen error's message may quote screened text.
    const { code, message } =
      error instanceof ModelrigError ? error : { code: "internal", message: "The hook failed." };
    process.stderr.write(`error[${code}]: ${message}\n`);
    process.exitCode = COULD_NOT_RUN;
  }
  return true;
}

function parseFlags(args: string[]): HookFlags | undefined {
  const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
  const options = { project: text, model: text, "state-dir": text, "sends-identifiers": flag };
  try {
    const { values } = parseArgs({ args, options });
    return { ...values, stateDir: values["state-dir"], sendsIdentifiers: values["sends-identifiers"] };
  } catch {
    // The full command says what is wrong.
    return undefined;
  }
}
