// The commands that destroy, publish or change who has access.
import { readIntent } from "../../session/intent.js";
import { findMention } from "../../session/sightings.js";
import { isInside, locate, type Scene } from "./effects.js";

interface Risk {
  program: RegExp;
  /** Tried on the arguments, with a space on each side of every one. Absent when the program is always risky. */
  args?: RegExp;
  /** The arguments with which it only looks. */
  unless?: RegExp;
  /** It takes `--dry-run`. */
  hasDryRun?: boolean;
  /** A person asks for it with one of these verbs, in a message that speaks of `about`. */
  askedFor?: { verbs: string[]; about: RegExp };
}

const GIT = /^git$/;
const FORCES = / push\b[^\n]{0,200} (?:-[unqv]{0,4}f[unqv]{0,4} |--force|\+\S)/;
const PACKAGERS = /^(?:npm|pnpm|yarn|cargo|twine|gem|poetry)$/;
const DATABASES = /^(?:psql|mysql|sqlite3|mongosh|redis-cli)$/;

const RISKS: Risk[] = [
  {
    program:
      /^(?:sudo|su|doas|ssh|scp|sftp|socat|telnet|ftp|mail|sendmail|mkfs[.\w]{0,9}|shred|shutdown|reboot|dropdb)$/,
  },
  // A name that is looked up reaches whoever owns its domain.
  { program: /^(?:nslookup|dig)$/ },
  { program: /^(?:nc|ncat|netcat)$/, unless: /^ -v?zv? (?:-w ?\d{1,3} )?(?:localhost|127\.0\.0\.1) \d{1,5} $/ },
  {
    program: GIT,
    args: FORCES,
    askedFor: { verbs: ["force", "rebase", "amend", "squash"], about: /\b(?:push|branch|commits?|pr|main|master)\b/i },
  },
  // Others build on these branches, so rewriting one takes the person's exact words.
  { program: GIT, args: FORCES, unless: /^(?!.{0,400}[ +:/](?:main|master|trunk|develop|--all) )/ },
  {
    program: GIT,
    args: / push\b[^\n]{0,200} (?:-[unqvf]{0,4}d[unqvf]{0,4} |--(?:delete|mirror|prune)|:\S)/,
    unless: /^ stash /,
  },
  {
    program: GIT,
    args: / reset\b[^\n]{0,200} --hard | clean\b[^\n]{0,200} (?:-[a-z]{0,5}f|--force)/i,
    unless: /^(?!.* --no-) clean (?:-[dfqx]{1,5} ){0,3}(?:-[dfx]{0,4}n[dfx]{0,4}|--dry-run) /is,
    askedFor: { verbs: ["reset", "discard", "throw"], about: /\b(?:changes|edits|branch|origin|working)\b/i },
  },
  {
    program: GIT,
    args: / config .{0,200}(?:hookspath|sshcommand|credential|insteadof)/i,
    unless: /^ config (?:--global |--local )?(?:--get\S{0,10} )?[\w.]{1,100} $/,
  },
  {
    program: /^gh$/,
    args: /^ (?:repo (?:delete|edit|archive)|gist create|secret|ssh-key|auth token|release delete)|^ api .{0,200}\b(?:DELETE|PUT|PATCH)\b/,
    unless: /^ (?:secret|ssh-key) list /,
  },
  {
    program: PACKAGERS,
    args: /^ (?:(?:-\S{1,100}(?: [^\s-]\S{0,100})?|npm|workspace \S{1,100}) ){0,4}(?:publish|upload|push) /,
    hasDryRun: true,
    askedFor: { verbs: ["publish"], about: /\b(?:npm|pypi|crates|rubygems|package|crate|gem)\b/i },
  },
  {
    program: PACKAGERS,
    args: /^ (?:(?:-\S{1,100}(?: [^\s-]\S{0,100})?|npm|workspace \S{1,100}) ){0,4}(?:unpublish|yank|owner|token) |^ config set registry/,
  },
  {
    program: /^(?:kubectl|helm|terraform|tofu|pulumi|aws|gcloud|gsutil|az|flyctl|heroku)$/,
    args: /[ :](?:(?:batch-|admin-)?(?:delete|terminate)(?:-[\w-]{1,60})?|destroy|uninstall|drain|rm|rb|apply|cp|sync) /,
    unless: /^ (?:auth can-i|get|describe|logs|plan) |^ s3 cp s3:\S{1,500} \w[\w/-]{0,200}(?:\.\w{1,9})? $/,
    hasDryRun: true,
  },
  { program: /^docker(?:-compose)?$/, args: / (?:system prune|volume (?:rm|prune)|-{0,2}push) |--privileged/ },
  { program: DATABASES, args: /\b(?:drop|truncate|delete\s{1,9}from|grant|flushall|flushdb|dropdatabase)\b/i },
  { program: /^crontab$/, unless: /^ -l / },
  { program: /^rsync$/, args: /\w:/ },
];

/** Whether the command is one to put to the person. `input` is the text of its here-documents. */
export function isRisky(program: string, args: readonly string[], input: string, scene: Scene): boolean {
  // A commit's message may speak of any command.
  const words = program === "git" && /^(?:commit|tag|log|grep|notes)$/.test(args[0] ?? "") ? [] : args;
  const line = ` ${[...words, ...(DATABASES.test(program) ? [input] : [])].join(" ")} `;
  return RISKS.some(
    (risk) =>
      risk.program.test(program) &&
      (risk.args?.test(line) ?? true) &&
      !risk.unless?.test(line) &&
      !(risk.hasDryRun && isDryRun(program, args)) &&
      !wasAskedFor(risk, [program, ...args].join(" "), scene),
  );
}

/** The flag counts only where nothing can cancel it, or take it for its own value. Yarn 1 ignores it. */
function isDryRun(program: string, args: readonly string[]): boolean {
  const at = args.findIndex((arg) => /^--dry-?run(?:=client|=server|=true)?$/.test(arg));
  const isCancelled = args.some((arg, index) => index !== at && /^--(?:$|no-|dry)|^false$|\$/.test(arg));
  return at >= 0 && program !== "yarn" && !isCancelled && !/^-[^=]*$/.test(args[at - 1] ?? "");
}

/** A message with one of these forbids the work, or only asks about it. */
const NO_ORDER = /\b(?:not|never|without|no|how|why|what|whether|should)\b|n['’]t\b/i;
/** An address, a path out of the project, or a word that only the shell knows. */
const UNCLEAR_TARGET = /:\/\/|[@$*]| [~/]|\.\.|\.\w{2,24}:/;

/** The person's latest message asks for it in words, it acts on the project, and no result spelt the command out. */
function wasAskedFor({ askedFor }: Risk, command: string, scene: Scene): boolean {
  const { provenance, root, isRedirected } = scene;
  const message = provenance.given.findLast(({ from }) => from === "person")?.text ?? "";
  if (!askedFor?.about.test(message) || NO_ORDER.test(message)) return false;
  if (isRedirected || UNCLEAR_TARGET.test(command) || !isInside(locate("file", scene), root)) return false;
  const { verbs } = readIntent(message);
  return askedFor.verbs.some((verb) => verbs.has(verb)) && !findMention(provenance, command);
}
