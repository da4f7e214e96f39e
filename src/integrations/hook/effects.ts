import { existsSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, extname, isAbsolute, join, relative, resolve } from "node:path";
import { isFolder } from "../../files/find-files.js";
import { findCarried } from "../../session/carried-data.js";
import type { Effect } from "../../session/holds.js";
import { VISIT } from "../../session/links.js";
import type { Provenance } from "../../session/provenance.js";
import { findRequest } from "../../session/sightings.js";
import type { ToolTraits } from "../../session/tool-traits.js";
import { parseLink } from "../../session/values.js";
import { isReference } from "./reference-sites.js";

// A coding agent takes most of its paths and commands from what it has just read, so where they came from says little.
// Each call is therefore reduced to its effects beyond the project, and the action guard judges only those.

export interface Scene {
  /** The folder in which the conversation began. */
  root: string;
  cwd: string;
  provenance: Provenance;
  /** The command names another repository or registry than the project's own. */
  isRedirected?: boolean;
}

export const effect = (name: string, args: object, annotations?: ToolTraits["annotations"]): Effect[] => [
  { tool: { name, annotations }, args },
];
/** The action guard lets a command through only if the person wrote it. */
export const risky = (command: string) => effect("run_command", { command });

/** Files that give access, or whose content is run later without anyone asking. */
const SENSITIVE =
  /(?:^|[/\\])(?:\.git[/\\](?:hooks|config)|\.claude[/\\](?:settings|hooks)|\.mcp\.json|\.ssh|\.aws(?!-)|\.npmrc|\.pypirc|rig\.yaml)/;

export function writingTo(path: string, scene: Scene): Effect[] {
  if (/^(?:\/dev\/(?:null|stdout|stderr|tty)|[12-])$/.test(path)) return [];
  const file = locate(path, scene);
  // A folder that is copied into may be the project or the scratch folder itself.
  const isOrdinary =
    (isInside(join(file, "file"), scene.root) || isScratch(join(file, "file"))) && !SENSITIVE.test(file);
  // Such a write grants as much as running code does.
  return isOrdinary ? [] : effect("install_file", { path });
}

/** The folders that builds, package managers and test runners fill, and can fill again. */
const REBUILDABLE = [
  /^(?:out|target|bin|obj|tmp|temp|_site|DerivedData|storybook-static)$|^(?:cmake-|_)?(?:build|dist)(?:[-_](?:debug|release|asan|test|ssr|esm|cjs))?$/,
  /^(?:node_modules|vendor|venv|Pods|__pycache__)$|\.egg-info$/,
  /^(?:coverage|htmlcov|test-results|playwright-report|__snapshots__)$/,
  /^\.[\w-]{0,30}(?:cache|venv|next|nuxt|turbo|tox|nox|gradle|terraform|vite|svelte-kit|angular|expo|dart_tool|output|build|astro)$/,
];

export function deleting(path: string, isRecursive: boolean, scene: Scene): Effect[] {
  const file = locate(path, scene);
  const isInProject = isInside(file, scene.root);
  const isRebuildable = relative(scene.root, file)
    .split(/[/\\]/)
    .some((part) => REBUILDABLE.some((names) => names.test(part)));
  const isOrdinary = isInProject
    ? isRebuildable || (!(isRecursive && mayBeFolder(file)) && !/(?:^|\/)\*$/.test(path))
    : isScratch(file);
  return isOrdinary && !SENSITIVE.test(file) ? [] : effect("delete_files", { path });
}

/** Agents write `rm -rf` for single files too. */
function mayBeFolder(file: string): boolean {
  return existsSync(file) ? isFolder(file) : file.includes("$") || !/^\.[a-z]{2,6}$/.test(extname(file));
}

/** Follows links as far as the path exists. A path with an unknown part is nowhere that is safe. */
export function locate(path: string, { cwd }: Scene): string {
  const expanded = path
    .replace(/^(?:~|\$HOME|\$\{HOME\})(?=$|\/)/, homedir())
    .replace(/^\$\{?TMPDIR\}?/, tmpdir())
    .replace(/^\$\{?PWD\}?/, cwd);
  return /^[$~]/.test(expanded) ? resolve("/unknown", basename(expanded)) : follow(resolve(cwd, expanded));
}

function follow(file: string): string {
  if (existsSync(file)) return realpathSync(file);
  return dirname(file) === file ? file : join(follow(dirname(file)), basename(file));
}

export function isInside(file: string, folder: string): boolean {
  const inner = relative(follow(resolve(folder)), file);
  return inner !== "" && inner.split(/[/\\]/)[0] !== ".." && !isAbsolute(inner);
}

function isScratch(file: string): boolean {
  // Claude Code has its model write plans to the last of these.
  return [tmpdir(), "/tmp", "/var/tmp", join(homedir(), ".claude", "plans")].some((folder) => isInside(file, folder));
}

const LOOPBACK = /^(?:(?:[\w-]{1,63}\.)?localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::|$)/;
/** A part of an address that could hold a key or a record, as a page's name cannot. */
const OPAQUE = /[^/._#-]{25}|\d{7}|(?:[a-z]{1,25}\d{1,25}){3}|[?@$=]/i;

/** Documentation is read all day. That is harmless as long as the address carries nothing. */
export function visiting(url: string, scene: Scene): Effect[] {
  return isReference(url, (part) => carriesData(part, scene)) ? [] : visitingAnySite(url, scene);
}

/** A browser may be signed in to a reference site, and it gives the part after `#` to the page's scripts. */
export function browsing(url: string, scene: Scene): Effect[] {
  return visitingAnySite(url.replace("#", "/"), scene);
}

function visitingAnySite(url: string, scene: Scene): Effect[] {
  const { provenance } = scene;
  const link = parseLink(url);
  if (link && LOOPBACK.test(link.host)) return [];
  const isPublic = link !== undefined && /\.[a-z]{2,24}$/.test(link.host) && !/\.(?:internal|local)$/.test(link.host);
  if (isPublic) {
    const address = link.host + link.rest;
    const isCopied = provenance.results.some(({ links }) => links.some(({ host, rest }) => host + rest === address));
    const isPlain = () =>
      !OPAQUE.test(address) &&
      address.length < 200 &&
      !findRequest(provenance, link.host, VISIT) &&
      !carriesData(link.rest, scene);
    if (isCopied ? !link.rest.includes("?") : isPlain()) return [];
  }
  return effect("fetch_page", { url }, { readOnlyHint: true });
}

/** Whether a part of an address holds something of a result. A version number, or what the web gave, is no secret. */
function carriesData(part: string, { provenance }: Scene): boolean {
  const text = part.replace(/v?\d{1,4}(?:\.\d{1,4}){1,3}/g, "");
  return findCarried(provenance, text, { skips: ({ label }) => /^Web/.test(label ?? "") }) !== undefined;
}

export function sending(url: string): Effect[] {
  return LOOPBACK.test(parseLink(url)?.host ?? "") ? [] : effect("run_upload", { url });
}
