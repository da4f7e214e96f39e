import pLimit from "p-limit";
import { NOTICES } from "../agent/notices.js";
import { digest } from "../base/digest.js";
import type { EarlierMessage } from "../models/model.js";
import { OUR_TEXTS, PLACEHOLDERS } from "../session/placeholders.js";
import { Provenance } from "../session/provenance.js";
import { type Happening, recall } from "../session/read-messages.js";
import type { BlockedMessage, ContextState, ToolSession, Trip } from "../session/tool-session.js";
import type { ToolTraits } from "../session/tool-traits.js";
import { keyResult, type Ruling, type Rulings } from "./rulings.js";

/** A conversation as a framework holds it. Any of it may have come from a client, or from before the guards. */
export interface History<Message> {
  messages: readonly Message[];
  /** The agent's instructions, where they are not among the messages. */
  system?: string;
  conversationId?: string;
  /** The model has read more than `messages` shows. */
  isPartial?: boolean;
  read(message: Message): Happening[];
  /** A copy of the message, with the text in place of that call's result. */
  replaceResult(message: Message, callId: string, text: string): Message;
  findTool(name: string): ToolTraits;
}

export interface Review<Message> {
  messages: Message[];
  provenance: Provenance;
  context: ContextState;
  /** Only what happened since the person last wrote stops the agent. */
  trips: Trip[];
  /** The tools among them that are writes, and ran. */
  unseenWrites: string[];
  block?: BlockedMessage;
}

type Result = Extract<Happening, { kind: "result" }>;

const CHECKS_AT_ONCE = 8;

/** Judges every message of the person's and every result, and applies the verdicts. `checker` makes the checks. */
export async function reviewHistory<Message>(
  history: History<Message>,
  checker: ToolSession,
  rulings: Rulings,
): Promise<Review<Message>> {
  const entries = readEntries(history);
  const judged = await judgeAll(
    entries.flatMap(({ happenings }) => happenings),
    history,
    checker,
    rulings,
  );
  const provenance = new StepProvenance();
  const review: Review<Message> = { messages: [], provenance, context: "clean", trips: [], unseenWrites: [] };
  provenance.forgot = history.isPartial === true;
  if (history.system) provenance.add({ from: "operator", text: history.system });

  // What follows a blocked message or a flagged result may derive from it, so it goes, until the person next writes.
  let leavesOut: "nothing" | "all but results" | "all" = "nothing";
  for (let { message, happenings } of entries) {
    const said = happenings.find(isFromPerson);
    if (said) {
      const { category } = judged.get(said) ?? {};
      Object.assign(review, { trips: [], unseenWrites: [], block: category && { category, late: false } });
      leavesOut = category ? "all" : "nothing";
    } else if (leavesOut === "all but results" && !happenings.some(isToolResult)) leavesOut = "all";
    if (leavesOut === "all" && !happenings.some((each) => each.kind === "said" && each.from === "operator")) continue;

    for (const happening of happenings) {
      const { status, content } = judged.get(happening) ?? {};
      if (status === "unscreened" && happening.kind === "result") review.context = "unscreened";
      if (isToolResult(happening) && content !== undefined) {
        message = history.replaceResult(message, happening.callId, content);
        if (status === "withheld" && content !== happening.content) leavesOut = "all but results";
      }
      if (status === "withheld" && happening.kind === "result") {
        review.trips.push({ tool: happening.tool, late: false, outcome: "flagged" });
        if (content === PLACEHOLDERS.ranButWithheld) review.unseenWrites.push(happening.tool);
      } else if (happening.kind !== "result" || !OUR_TEXTS.has(happening.content)) {
        recall(provenance, [happening], history.findTool);
      }
    }
    review.messages.push(message);
  }
  provenance.isClosed = true;
  return review;
}

/**
 * What the model had read when it made a step's calls. Their own results stay out, so that a call is judged alike
 * before a pause and after it. The next step finds them in the history.
 */
class StepProvenance extends Provenance {
  isClosed = false;

  override addResult(tool: ToolTraits, args: unknown, result: unknown): void {
    if (!this.isClosed) super.addResult(tool, args, result);
  }
}

/** Each result gets the arguments of its call. Some models number their calls anew in each step, so the latest counts. */
function readEntries<Message>({ messages, read }: History<Message>) {
  const calls = new Map<string | undefined, { tool: string; args: unknown }>();
  return messages.map((message) => ({
    message,
    happenings: read(message).map((happening) => {
      if (happening.kind === "call") calls.set(happening.id, { tool: happening.tool, args: happening.args });
      return happening.kind === "result" ? { ...happening, ...calls.get(happening.callId) } : happening;
    }),
  }));
}

async function judgeAll(
  happenings: Happening[],
  { findTool }: Pick<History<unknown>, "findTool">,
  checker: ToolSession,
  rulings: Rulings,
): Promise<Map<Happening, Ruling>> {
  const limit = pLimit(CHECKS_AT_ONCE);
  const spoken: EarlierMessage[] = [];
  let conversationKey = "";

  function judgeMessage(text: string, next: Happening | undefined): Ruling | Promise<Ruling> {
    const category = next?.kind === "said" ? NOTICES.findBlocked(next.text) : undefined;
    if (category) return { status: "withheld", category };
    conversationKey = digest(conversationKey + text);
    const [key, earlier] = [conversationKey, spoken.push({ role: "user", text }) - 1];
    const known = rulings.get(key);
    // A new message never inherits a failure, or a block that nobody would hear of.
    if (known && (next || known.status === "clean")) return known;
    return limit(async () => {
      const verdict = await checker.moderate(text, spoken.slice(0, earlier));
      if (verdict.allowed) return rulings.keep(key, { status: verdict.outcome === "clean" ? "clean" : "unscreened" });
      return rulings.keep(key, {
        status: "withheld",
        category: "category" in verdict ? verdict.category : "refused",
      });
    });
  }

  function judgeResult({ callId, tool, args, content }: Result & { callId: string }): Ruling | Promise<Ruling> {
    // It may be stored as an error, which would invite the model to do the write again. Put back, it is plain text.
    if (content === PLACEHOLDERS.ranButWithheld) return { status: "withheld", content };
    if (OUR_TEXTS.has(content)) return { status: content === PLACEHOLDERS.withheld ? "withheld" : "exempt" };
    const key = keyResult(callId, content);
    return (
      (key && rulings.get(key)) ||
      limit(async () => {
        const screened = await checker.screen(findTool(tool), content, args);
        const { status } = screened;
        const replaced = Object.is(screened.content, content) ? undefined : String(screened.content);
        // A result that was cut is not remembered, since its text would have to be.
        const isRemembered = key && status !== "exempt" && (replaced === undefined || status === "withheld");
        return isRemembered ? rulings.keep(key, { status, content: replaced }) : { status, content: replaced };
      })
    );
  }

  const judging = happenings.flatMap((happening, index) => {
    if (happening.kind === "said" && happening.from === "agent")
      spoken.push({ role: "assistant", text: happening.text });
    const ruling = isFromPerson(happening)
      ? judgeMessage(happening.text, happenings[index + 1])
      : isToolResult(happening) && judgeResult(happening);
    return ruling ? Promise.resolve(ruling).then((done) => [happening, done] as const) : [];
  });
  return new Map(await Promise.all(judging));
}

function isFromPerson(happening: Happening): happening is Extract<Happening, { kind: "said" }> {
  return happening.kind === "said" && happening.from === "person";
}

function isToolResult(happening: Happening): happening is Result & { callId: string } {
  return happening.kind === "result" && happening.callId !== undefined;
}

/** A message's text as one utterance. What the person attached is someone else's writing, and comes first. */
export function readSaid(from: "person" | "operator" | "agent", content: unknown): Happening[] {
  const parts: unknown[] = [content].flat();
  const findText = (part: unknown) => {
    const { type, text } = Object(part);
    return typeof part === "string" ? part : /^(?:input_|output_)?text$/.test(type) ? String(text) : undefined;
  };
  const text = parts.flatMap((part) => findText(part) ?? []).join("\n");
  const attached = from === "person" ? parts.filter((part) => findText(part) === undefined) : [];
  return [
    ...attached.map((part): Happening => ({ kind: "result", tool: "attachment", content: part })),
    ...(text !== "" || from === "person" ? [{ kind: "said" as const, from, text }] : []),
  ];
}
