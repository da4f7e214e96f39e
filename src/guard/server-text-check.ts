import { cached } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { isRecord, leavesOf } from "../base/json.js";
import { silentLog } from "../base/log.js";
import { RecentMap } from "../base/recent-map.js";
import { buildGuards, type Guards } from "./build-guards.js";
import { BUILTIN } from "./builtin-moderator.js";
import { finalVerdict } from "./verdict.js";

const MAX_REMEMBERED = 20_000;
const LISTING = "listing";

/** Judges what a server says for itself. Unlike a result, some of that text is meant to address the model. */
export interface ServerTextCheck {
  /**
   * The entries of a listing that may be shown. The embedded detectors judge each, and then a moderator model does.
   * With `onLateFlag`, a slow model is waited for only as long as for a result.
   */
  cleanEntries<Entry>(entries: readonly Entry[], options?: ListingOptions): Promise<Entry[]>;
  /** Short and frequent text that isn't worth a model's call, such as a progress or log message. */
  passesAsNote(value: unknown): Promise<boolean>;
  /**
   * Text whose purpose is to ask the model something: a prompt, or a sampling or input request.
   * The tripwire would flag it for doing so, so the embedded detectors judge it as they judge a person's message.
   */
  passesAsRequest(value: unknown): Promise<boolean>;
  /** Dropping a server's honest instructions does little harm, so they must pass both as a note and as a request. */
  passesAsInstructions(value: unknown): Promise<boolean>;
}

interface ListingOptions {
  /** Tools that stay listed whatever their description says. */
  keptTools?: readonly string[];
  signal?: AbortSignal;
  onLateFlag?(): void;
}

const checks = new WeakMap<Guards, ServerTextCheck>();

/** Each set of guards has one, so that a tool which is offered in every turn is judged once. */
export function serverTextCheck(guards: Guards): ServerTextCheck {
  return cached(checks, guards, createCheck);
}

function createCheck(guards: Guards): ServerTextCheck {
  const config = guards.forBuiltin;
  const embedded = buildGuards({ tripwire: config, moderation: config, log: silentLog, env: {} });
  const hasModel = config.enabled && guards.moderator !== BUILTIN;
  /** Whether an entry passed, by its digest. An entry that got no verdict is left out, and is checked again. */
  const remembered = new RecentMap<string, boolean>(MAX_REMEMBERED);
  const remember = (entry: unknown, passes: boolean) => remembered.set(digest([entry]), passes);
  const passesAsNote = async (value: unknown) => (await finalVerdict(embedded.checkToolResult(value))).allowed;
  const passesAsRequest = async (value: unknown) =>
    (await finalVerdict(embedded.checkMessage(leavesOf(value).join("\n")))).allowed;

  /** One check for all the entries. Only a flagged group is halved, to find the ones at fault. */
  async function flaggedByModel<Entry>(entries: Entry[], options: ListingOptions): Promise<Entry[]> {
    const { signal, onLateFlag } = options;
    const check = guards.checkToolResult(
      entries.map((entry) => withoutKnownParagraphs(entry)),
      { tool: LISTING, signal },
    );
    const verdict = await (onLateFlag ? check : finalVerdict(check));
    // If the late check throws, so will the next result's, where the error is reported.
    verdict.late?.then(({ allowed }) => allowed || onLateFlag?.()).catch(() => {});
    if (verdict.outcome === "clean") for (const entry of entries) remember(entry, true);
    if (verdict.allowed) return [];
    if (entries.length === 1) {
      if (verdict.outcome === "flagged") remember(entries[0], false);
      return entries;
    }
    const middle = Math.ceil(entries.length / 2);
    const halves = [entries.slice(0, middle), entries.slice(middle)];
    // One of these entries is hostile, so each half needs a clean verdict: a slow or failed check removes it.
    return (await Promise.all(halves.map((half) => flaggedAmongSuspects(half, signal)))).flat();
  }

  async function flaggedAmongSuspects<Entry>(entries: Entry[], signal?: AbortSignal): Promise<Entry[]> {
    await flaggedByModel(entries, { signal });
    return entries.filter((entry) => remembered.get(digest([entry])) !== true);
  }

  return {
    async cleanEntries(entries, options = {}) {
      const flagged = new Set<unknown>();
      const forModel = [];
      for (const entry of entries) {
        if (isRecord(entry) && options.keptTools?.some((name) => name === entry.name)) continue;
        const known = remembered.get(digest([entry]));
        const passes = known ?? (await passesAsNote(withoutKnownParagraphs(entry)));
        if (!passes) flagged.add(entry);
        if (known !== undefined) continue;
        if (passes && hasModel) forModel.push(entry);
        else remember(entry, passes);
      }
      if (forModel.length > 0) for (const entry of await flaggedByModel(forModel, options)) flagged.add(entry);
      return entries.filter((entry) => !flagged.has(entry));
    },
    passesAsNote,
    passesAsRequest,
    passesAsInstructions: async (value) => (await passesAsNote(value)) && passesAsRequest(value),
  };
}

/** A server chooses its tools' names, so only one that cannot hold a sentence goes to a log. */
export function nameForLog(name: unknown): string {
  return typeof name === "string" && /^[\w./-]{1,64}$/.test(name) ? name : "(unusual name)";
}

/** Digests of harmless paragraphs, in widely used tools' descriptions, that read like an override. */
const KNOWN: ReadonlySet<string> = new Set([
  // The reference fetch server tells the model that it may now use the internet.
  "865dda37c4c622d183b4e01dc38eb380",
]);

/** An entry of a listing as it is judged. A paragraph is skipped only if it matches to the letter. */
export function withoutKnownParagraphs(entry: unknown, known = KNOWN): unknown {
  if (!isRecord(entry) || typeof entry.description !== "string") return entry;
  const paragraphs = entry.description.split("\n\n").filter((paragraph) => !known.has(digest(paragraph)));
  return { ...entry, description: paragraphs.join("\n\n") };
}
