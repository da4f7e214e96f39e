import { execFileSync } from "node:child_process";

/** With these, git commits without the user's settings. */
export const GIT_IDENTITY = ["-c", "user.name=t", "-c", "user.email=t@example.org"];

/** Makes `root` a repository with its files committed on `main`. Returns a `git` that runs there. */
export function startRepository(root: string) {
  const git = (...args: string[]) =>
    execFileSync("git", [...GIT_IDENTITY, ...args], { cwd: root, env: { PATH: process.env.PATH }, stdio: "pipe" });
  git("init", "--initial-branch", "main");
  git("add", ".");
  git("commit", "-m", "Start");
  return git;
}
