import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { ModelrigError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { isHiddenOrVendored } from "../../files/find-files.js";
import { decodeText, readError, tooLarge } from "../../files/read-text.js";
import { foldersAbove } from "../load-project.js";
import { DISK, type FileTree } from "../route-files.js";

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

/** Reads git's index. Only the files that differ from the working copy come from git, so a large repository is quick. */
export function readStagedCommit(): Commit {
  const root = git("rev-parse", "--show-toplevel").trimEnd();
  const list = (...args: string[]) =>
    git("-C", root, ...args)
      .split("\0")
      .flatMap((name) => (name ? join(root, name) : []));
  const onlyInIndex = list(...DIFF, "--diff-filter=MDT");
  // Ignored files are still read from disk, since a build may make them wherever the commit is checked out.
  const onlyOnDisk = [...list("ls-files", "--others", "--exclude-standard", "-z"), ...list(...DIFF, "--diff-filter=A")];
  return { changed: list(...DIFF, "--cached"), tree: indexTree(root, new Set(onlyInIndex), new Set(onlyOnDisk)) };
}

function git(...args: string[]): string {
  try {
    return execFileSync("git", args, { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY, stdio: "pipe" });
  } catch {
    throw new ModelrigError("validate/no-git", "--staged needs git, and a working folder inside a repository.");
  }
}

function indexTree(root: string, onlyInIndex: Set<string>, onlyOnDisk: Set<string>): FileTree {
  const isUntracked = (path: string) => onlyOnDisk.has(resolve(path)) || onlyOnDisk.has(realPath(path));
  const restoredUnder = (folder: string) => {
    const prefix = join(realPath(folder), sep);
    return [...onlyInIndex].flatMap((file) => (file.startsWith(prefix) ? file.slice(prefix.length) : []));
  };
  return {
    isFile: (path) => onlyInIndex.has(realPath(path)) || (DISK.isFile(path) && !isUntracked(path)),
    isFolder: (path) => DISK.isFolder(path) || restoredUnder(path).length > 0,
    read: (file) => (onlyInIndex.has(realPath(file)) ? readStaged(root, file) : DISK.read(file)),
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

function readStaged(root: string, file: string): string {
  const name = relative(root, realPath(file)).replaceAll(sep, "/");
  let bytes: Buffer;
  try {
    // With `--filters`, the text is what a checkout would write.
    const args = ["-C", root, "cat-file", "--filters", `:0:${name}`];
    bytes = execFileSync("git", args, { maxBuffer: LIMITS.yamlFileBytes, stdio: "pipe" });
  } catch (error) {
    throw Object(error).code === "ENOBUFS" ? tooLarge(file, LIMITS.yamlFileBytes) : readError(file, error);
  }
  return decodeText(bytes, file);
}
