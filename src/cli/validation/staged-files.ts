import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { ModelrigError } from "../../base/errors.js";

/** The files that the next commit changes. A rename counts as a deletion and an addition. */
export function stagedFiles(): string[] {
  const git = (...args: string[]) =>
    execFileSync("git", args, { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY, stdio: "pipe" });
  try {
    const root = git("rev-parse", "--show-toplevel").trimEnd();
    const names = git("-C", root, "diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules", "-z");
    return names.split("\0").flatMap((name) => (name ? join(root, name) : []));
  } catch {
    throw new ModelrigError("validate/no-git", "--staged needs git, and a working folder inside a repository.");
  }
}
