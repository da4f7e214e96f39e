// What the name of a moderator stands for. Nothing here loads it, so `validate` can check a name that points at code.
import { isAbsolute, join, sep } from "node:path";

export type ModeratorKind = "builtin" | "service" | "detector" | "onnx" | "module" | "model";

/** `target` is the name without its prefix: a URL, a detector's id, a folder, a file or `provider/model`. */
export function parseModerator(name: string): { kind: ModeratorKind; target: string } {
  if (name === "builtin") return { kind: "builtin", target: name };
  if (/^https?:\/\//i.test(name)) return { kind: "service", target: name };
  for (const kind of ["detector", "onnx"] as const) {
    if (name.startsWith(`${kind}:`)) return { kind, target: name.slice(kind.length + 1) };
  }
  const isFile = /^\.{1,2}[\\/]|\.[cm]?[jt]s$/.test(name) || isAbsolute(name);
  return { kind: isFile ? "module" : "model", target: name };
}

/** A name from a file in `folder`, with any path in it made to start at the working folder. */
export function rebaseModerator(name: string, folder: string): string {
  const { kind, target } = parseModerator(name);
  if ((kind !== "module" && kind !== "onnx") || isAbsolute(target)) return name;
  const path = join(folder, target).replaceAll(sep, "/");
  if (kind === "onnx") return `onnx:${path}`;
  return isAbsolute(path) || path.startsWith("../") ? path : `./${path}`;
}
