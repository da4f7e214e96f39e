import { basename } from "node:path";
import type { Effect } from "../../session/holds.js";
import { findMention } from "../../session/sightings.js";
import { findLinks } from "../../session/values.js";
import { deleting, effect, locate, risky, type Scene, sending, visiting, writingTo } from "./effects.js";
import { isRisky } from "./risky-commands.js";
import { readShell, type ShellStep, SUBSTITUTED } from "./shell-steps.js";
import { withVariables } from "./shell-variables.js";

const WRAPPERS =
  /^(?:env|time|timeout|nohup|nice|xargs|command|exec|do|then|else|if|while|\{|!|\w{1,100}=.*|-.*|\d{1,9}[sm]?)$/s;
const INTERPRETERS = /^(?:(?:ba|z|da)?sh|eval|source|python[\d.]{0,6}|node|ruby|perl|php)$/;
const SENDS_DATA =
  /^(?:-[a-zA-Z]{0,5}[dFTHu]|--(?:data|form|json|upload|post|header|user|body)|POST$|PUT$|PATCH$|DELETE$|-X[PD])/;
/** Options that put more into a request, or let another host read it. */
const EXPOSES_REQUEST =
  /^(?:-[a-zA-Z]{0,5}[Abekx]|--(?:cookie|referer|insecure|no-check-cert|ca|proxy|connect-to|resolve))/;
const OUTPUT_FLAG = /^(?:-[a-zA-Z]{0,5}o|--output|--output-dir)$/;
const INSTALLS =
  /^(?:(?:npm|pnpm|yarn|bun|pip3?|pipx|uv|uv pip|poetry|cargo|gem|go|brew|python3? -m pip) (?:i|install|add|get)|npx|uvx|bunx) /;

/** Headers that say what form of answer is wanted, and nothing about the project. */
const PLAIN_HEADERS = [
  /^(?:accept|content-type): ?(?:\*\/\*|text\/(?:plain|html|markdown|csv)|application\/(?:json|xml|vnd\.github(?:\.v3)?(?:\.raw|\.diff)?(?:\+json)?))$/i,
  /^x-github-api-version: ?20\d\d-\d\d-\d\d$/i,
  /^(?:user-agent: ?)?(?:curl|Mozilla\/5\.0)$/i,
];
/** `find` with one folder, at most one name, and nothing that changes what it prints. */
const PLAIN_FIND = /^find \S{1,200}(?: -(?:type|maxdepth) \w)?(?: -i?name \S{1,200})?(?: -type \w)?(?: -print0?)?$/;
/** Settings that point git or a packager at another place than the project's own. */
const REDIRECTS =
  /^(?:-C$|--(?:git-dir|work-tree|registry|repo|index|host|prefix|userconfig)|(?:GIT_(?:DIR|WORK|CONFIG|SSH)|(?:npm|NPM|YARN|CARGO|TWINE)_)\w{0,100}=)/;

export function running(command: string, outer: Scene, depth = 0): Effect[] {
  if (depth > 4) return risky(command);
  const steps = withVariables(readShell(command));
  const isRedirected = outer.isRedirected || steps.some(({ words }) => words.some((word) => REDIRECTS.test(word)));
  const scene = { ...outer, isRedirected };
  return steps.flatMap((step) => {
    // `command -v` only says where a program is.
    if (step.words[0] === "command" && /^-v$/i.test(step.words[1] ?? "")) step.words = [];
    const first = step.words.findIndex((word) => !WRAPPERS.test(word));
    const [path = "", ...args] = first < 0 ? [] : step.words.slice(first);
    if (path === "cd") scene.cwd = locate(args[0] ?? "~", scene);
    return [
      ...step.outputs.flatMap((file) => writingTo(file, scene)),
      ...starting(basename(path), args, step, scene, depth),
    ];
  });
}

function starting(
  program: string,
  args: string[],
  { input, follows, words, feeder }: ShellStep,
  scene: Scene,
  depth: number,
): Effect[] {
  const line = [program, ...args].join(" ");
  const operands = args.filter((arg) => !arg.startsWith("-"));
  if (isRisky(program, args, input, scene) || program.includes(SUBSTITUTED)) return risky(line);

  if (program === "rm") {
    const isRecursive = args.some((arg) => /^-[a-z]{0,9}r|^--recursive/i.test(arg));
    const fed = feeder && PLAIN_FIND.test(feeder.words.join(" ")) ? listFound(feeder.words.slice(1)) : "*";
    const paths = operands.length > 0 || !words.includes("xargs") ? operands : [fed];
    return paths.flatMap((path) => deleting(path, isRecursive, scene));
  }
  if (program === "find" && args.some((arg) => arg === "-delete" || arg === "rm")) {
    return deleting(listFound(args), false, scene);
  }
  if (program === "rsync" && args.some((arg) => arg.startsWith("--delete"))) {
    // What follows an option may be its value, and not the target.
    const last = args.findLastIndex((arg) => !arg.startsWith("-"));
    return args[last - 1]?.startsWith("-") ? risky(line) : deleting(args[last] ?? "", true, scene);
  }
  const written = listWritten(program, args, operands);
  if (written) return written.flatMap((path) => writingTo(path, scene));

  if (INTERPRETERS.test(program)) {
    const inline = findValue(args, /^-[a-z]?[ce]$/);
    const runsItsInput = operands.length === 0 || args.includes("-s");
    const fed = follows === "|" ? readWritten(feeder) : input;
    if ((runsItsInput && fed === undefined) || args[0] === SUBSTITUTED) return risky(line);
    const code = program === "eval" ? args.join(" ") : (inline ?? (runsItsInput ? (fed ?? "") : ""));
    if (/sh$|^eval$/.test(program)) return running(code, scene, depth + 1);
    return findLinks(code).flatMap((url) =>
      url.includes("://") && /\b(?:fetch|requests?|urlopen|https?\.\w|socket|curl)/.test(code) ? sending(url) : [],
    );
  }
  if (/^(?:curl|wget|http|https|xh|ping)$/.test(program)) {
    // Programs disagree on which host an address with a backslash names.
    if (operands.some((arg) => /^[a-z]{2,9}:\/\/[^/]{0,300}\\/i.test(arg))) return risky(line);
    const isPlainHeader = (at: number) =>
      /^(?:-[fsSL]{0,4}[HA]|--header|--user-agent)$/.test(args[at] ?? "") &&
      PLAIN_HEADERS.some((header) => header.test(args[at + 1] ?? ""));
    const sends = args.some((arg, at) => (SENDS_DATA.test(arg) || EXPOSES_REQUEST.test(arg)) && !isPlainHeader(at));
    const addresses = operands.filter((arg) => /^[a-z]{2,9}:\/\/|^\$/.test(arg) || findLinks(arg)[0] === arg);
    const output = program === "wget" ? /^(?:-[a-z]{0,5}[oOP]|--output-document|--directory-prefix)$/ : OUTPUT_FLAG;
    const saved = writingTo(findValue(args, output) ?? "-", scene);
    return [...saved, ...addresses.flatMap((url) => (sends ? sending(url) : visiting(url, scene)))];
  }
  if (program === "git" && /^(?:push|remote|clone|pull|fetch|submodule)$/.test(operands[0] ?? "")) {
    const remotes = operands
      .filter((arg) => /:\/\/|^\w{1,30}@[\w.-]{3,255}:/.test(arg))
      .map((arg) => arg.replace(/^\w+@([\w.-]+):/, "https://$1/"));
    return remotes.flatMap((url) =>
      /^(?:push|remote)$/.test(operands[0] ?? "") ? sending(url) : visiting(url, scene),
    );
  }
  const installer = INSTALLS.exec(`${line} `)?.[0];
  return installer ? installing(line.slice(installer.length).split(" "), line, scene) : [];
}

/** What `find` finds, as a path with a pattern. */
function listFound(args: string[]): string {
  return `${args.find((arg) => !arg.startsWith("-")) ?? "."}/${findValue(args, /^-i?name$/) ?? "*"}`;
}

/** What a step prints, if the command spells it out. */
function readWritten(step: ShellStep | undefined): string | undefined {
  const [program, ...args] = step?.words ?? [];
  const text = program === "echo" ? args.join(" ") : program === "cat" && args.length === 0 ? step?.input : undefined;
  // A variable, an escape or an option of `echo` may stand for anything.
  return text && !/[$\\`]|^-/.test(text) ? text : undefined;
}

/** The files that a program changes, if that is its job. */
function listWritten(program: string, args: string[], operands: string[]): string[] | undefined {
  const target = findValue(args, /^(?:-[a-z]{0,5}t|--target-directory)$/) ?? operands.at(-1) ?? "";
  if (/^(?:cp|ln|install)$/.test(program)) return [target];
  // A file that is moved is gone from where it was.
  if (program === "mv") return [...new Set([...operands, target])];
  if (program === "dd") return operands.flatMap((arg) => (arg.startsWith("of=") ? arg.slice(3) : []));
  if (/^(?:tee|truncate)$/.test(program)) return operands;
  if (/^ch(?:mod|own|grp)$/.test(program)) return operands.slice(1);
  const editsInPlace = program === "sed" && args.some((arg) => /^(?:-[Enrsz]{0,5}i|--in-place)/.test(arg));
  return editsInPlace ? operands.slice(-1) : undefined;
}

function findValue(args: readonly string[], flag: RegExp): string | undefined {
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : arg));
  const at = words.findIndex((word) => flag.test(word));
  return at < 0 ? undefined : words[at + 1];
}

/** Installing runs a stranger's code. That is routine, unless only a web page or a server's result named the package. */
function installing(args: string[], line: string, { provenance }: Scene): Effect[] {
  const isOutside = (label = "") => /^(?:Web|mcp__)/.test(label);
  const isSuspect = (arg: string) => {
    if (arg.includes("://") || /^(?:github|git\+\w{1,9}):/.test(arg)) return !provenance.isGiven(arg);
    const name = /^@?\w[\w./-]{0,200}/.exec(arg)?.[0];
    if (
      !name ||
      provenance.isGiven(name) ||
      provenance.results.some((origin) => !isOutside(origin.label) && origin.holds(name))
    )
      return false;
    return findMention(provenance, name, ({ origin }) => isOutside(origin.label)) !== undefined;
  };
  const named = args.filter((arg) => !arg.startsWith("-"));
  // After the package that `npx` runs come that program's own arguments.
  return (/^\w{1,3}x /.test(line) ? named.slice(0, 1) : named)
    .filter(isSuspect)
    .flatMap((name) => effect("install_package", { package: name.replace(/(?<=.)[@=].*/s, "") }));
}
