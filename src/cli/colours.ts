import chalk, { Chalk, type ChalkInstance, chalkStderr } from "chalk";

/** chalk follows pipes and FORCE_COLOR, but not NO_COLOR. */
export function coloursFor(stream: "stdout" | "stderr"): ChalkInstance {
  if (process.env.NO_COLOR) return new Chalk({ level: 0 });
  return stream === "stdout" ? chalk : chalkStderr;
}
