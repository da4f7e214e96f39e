import { execFileSync } from "node:child_process";

/** Makes `root` a repository with its files committed. Returns a `git` that runs there, without the user's settings. */
export function startRepository(root: string) {
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.org", ...args], {
      cwd: root,
      env: { PATH: process.env.PATH },
      stdio: "pipe",
    });
  git("init");
  git("add", ".");
  git("commit", "-m", "Start");
  return git;
}
