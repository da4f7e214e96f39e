import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { ModelrigError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { isHiddenOrVendored } from "../files/find-files.js";
import { decodeText, readError, tooLarge } from "../files/read-text.js";
import { foldersAbove } from "./load-project.js";
import { DISK, type FileTree } from "./route-files.js";

/** The commit that is being made. */
export interface Commit {
  /** The files that it changes, by absolute path. A rename counts as a deletion and an addition. */
  changed: string[];
  tree: FileTree;
}

const DIFF = ["diff", "--name-only", "--no-renames", "--no-relative", "--ignore-submodules", "-z"];

/** The top folder of the repository that holds the working folder, or else the working folder. */
export function findRepositoryRoot(): string {
  return [resolve(), ...foldersAbove(".")].find((folder) => existsSync(join(folder, ".git"))) ?? resolve();
}

/** Reads git's index. */
export function readStagedCommit(): Commit {
  const root = git(".", "rev-parse", "--show-toplevel");
  if (root === undefined) {
    throw new ModelrigError("validate/no-git", "--staged needs git, and a working folder inside a repository.");
  }
  return { changed: listFiles(root, ...DIFF, "--cached"), tree: gitTree(root) };
}

/** Reads a commit of the repository that holds `path`. `atFork` takes the commit at which HEAD left it, if git knows one. */
export function readCommit(ref: string, path: string, { atFork = false } = {}): FileTree {
  const root = git(DISK.isFolder(path) ? path : dirname(path), "rev-parse", "--show-toplevel");
  const commit = root && git(root, "rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`);
  if (!root || !commit) {
    const cause = root
      ? "git knows no such commit. In a shallow clone, fetch it first"
      : `${path} is in no git repository`;
    throw new ModelrigError("git/unknown-ref", `There is no file ${ref}, and ${cause}.`);
  }
  return gitTree(root, (atFork && git(root, "merge-base", commit, "HEAD")) || commit);
}

/** `undefined` when git fails, or is not installed. */
function git(folder: string, ...args: string[]): string | undefined {
  const options = { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY, stdio: "pipe" } as const;
  try {
    return execFileSync("git", ["-C", folder, ...args], options).trimEnd();
  } catch {
    return undefined;
  }
}

function listFiles(root: string, ...args: string[]): string[] {
  const names = git(root, ...args);
  if (names === undefined) throw new ModelrigError("git/failed", `\`git ${args[0]}\` failed in ${root}.`);
  return names.split("\0").flatMap((name) => (name ? join(root, name) : []));
}

/** A commit, or else the index. Only the files that differ from the working copy come from git, so a large repository is quick. */
function gitTree(root: string, commit?: string): FileTree {
  const differing = (kinds: string) =>
    listFiles(root, ...DIFF, `--diff-filter=${kinds}`, ...(commit ? [commit, "--"] : []));
  const onlyInGit = new Set(differing("MDT"));
  // Ignored files are still read from disk, since a build may make them wherever the commit is checked out.
  const onlyOnDisk = new Set([
    ...listFiles(root, "ls-files", "--others", "--exclude-standard", "-z"),
    ...differing("A"),
  ]);
  const isUntracked = (path: string) => onlyOnDisk.has(resolve(path)) || onlyOnDisk.has(realPath(path));
  const restoredUnder = (folder: string) => {
    const prefix = join(realPath(folder), sep);
    return [...onlyInGit].flatMap((file) => (file.startsWith(prefix) ? file.slice(prefix.length) : []));
  };
  return {
    isFile: (path) => onlyInGit.has(realPath(path)) || (DISK.isFile(path) && !isUntracked(path)),
    isFolder: (path) => DISK.isFolder(path) || restoredUnder(path).length > 0,
    read: (file) => (onlyInGit.has(realPath(file)) ? readFromGit(root, commit ?? ":0", file) : DISK.read(file)),
    filesUnder(folder, skips = isHiddenOrVendored) {
      const restored = restoredUnder(folder).flatMap((name) => (name.split(sep).some(skips) ? [] : join(folder, name)));
      return [...new Set([...DISK.filesUnder(folder, skips).filter((file) => !isUntracked(file)), ...restored])].sort();
    },
  };
}

/** The path as git knows it, past any links. It need not exist. */
function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch {
    return dirname(absolute) === absolute ? absolute : join(realPath(dirname(absolute)), basename(absolute));
  }
}

function readFromGit(root: string, revision: string, file: string): string {
  const name = relative(root, realPath(file)).replaceAll(sep, "/");
  let bytes: Buffer;
  try {
    // With `--filters`, the text is what a checkout would write.
    const args = ["-C", root, "cat-file", "--filters", `${revision}:${name}`];
    bytes = execFileSync("git", args, { maxBuffer: LIMITS.yamlFileBytes, stdio: "pipe" });
  } catch (error) {
    throw Object(error).code === "ENOBUFS" ? tooLarge(file, LIMITS.yamlFileBytes) : readError(file, error);
  }
  return decodeText(bytes, file);
}
