import { ModelrigError } from "../base/errors.js";
import { addUsage, type Usage } from "../base/usage.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import type { Model, ModelReply, ModelRequest } from "../models/model.js";
import { type Stage, violationsOf } from "./guard.js";
import { askModel, type Checking, type Moderator, readFailure, type Subject } from "./moderator.js";
import { prepareSubject } from "./prepare-subject.js";
import { readStage1, readStage2, seemsTruncated, stageRequest } from "./stages.js";
import type { Failure, Judgement } from "./verdict.js";
import { judgeWindows, MAX_WINDOWED_CHARS, splitSubject } from "./windows.js";

const PROVIDER_FILTER: Judgement = { outcome: "flagged", category: "refused", cause: "provider-filter" };
/** Claude's safeguards for these fire on honest science too, and say nothing of whether a text gives orders. */
const REFUSED_SUBJECTS = ["bio", "cryptanalysis", "frontier_llm"];

interface Judging extends Checking {
  model: Model;
}

interface StageAnswer {
  text: string;
  isRefusal?: boolean;
  failure?: Failure;
}

/** The two-stage engine: one word on every window, and a structured verdict only where that word isn't `no`. */
export function modelModerator(model: Model, maskDetectors?: readonly string[]): Moderator {
  return {
    id: model.id,
    maxChars: MAX_WINDOWED_CHARS,
    inProcess: false,
    categories: violationsOf,
    async estimate(subject, guard) {
      const windows = splitSubject(await prepareSubject(subject, maskDetectors));
      const estimateStage = (stage: Stage) =>
        windows.map((window) => estimateUsage(model, stageRequest(guard, stage, window))).reduce(addUsage);
      return { stage1: estimateStage("stage1"), stage2: estimateStage("stage2") };
    },
    judge: async (subject, checking) =>
      judgeWindows(await prepareSubject(subject, maskDetectors, checking.onMasked), (window, split) =>
        judgeWindow({ model, ...checking }, window, split),
      ),
  };
}

function estimateUsage({ price }: Model, request: ModelRequest): Usage {
  const costUsd = price ? estimateCostUsd(request, price) : null;
  return { calls: 1, inputTokens: estimateInputTokens(request), outputTokens: request.maxOutputTokens, costUsd };
}

async function judgeWindow(judging: Judging, subject: Subject, split?: () => Promise<Judgement>): Promise<Judgement> {
  const { onStage1, guard } = judging;
  const canSplit = split !== undefined;

  const first = await ask(judging, "stage1", subject, canSplit);
  if (first.failure === "truncated" && canSplit) return split();
  const word = first.isRefusal ? "yes" : readStage1(first.text);
  onStage1(word === "yes");
  if (first.isRefusal) return PROVIDER_FILTER;
  // A model that read part of the text cannot clear it, but what it found there stands.
  if (first.failure && word !== "yes") return { outcome: "unscreened", cause: first.failure };
  if (word === "no") return { outcome: "clean" };

  const second = await ask(judging, "stage2", subject, canSplit);
  const judgement = second.isRefusal ? PROVIDER_FILTER : readStage2(second.text, guard.decision, subject.text);
  // With no word from stage 1, this is the answer that the wait was for.
  if (word === undefined) onStage1(judgement?.outcome === "flagged");
  if (judgement && (judgement.outcome === "flagged" || !second.failure)) return judgement;
  const failed: Judgement = { outcome: word ? "unconfirmed" : "unscreened", cause: second.failure ?? "unreadable" };
  if (second.failure !== "truncated" || !canSplit) return failed;
  const halves = await split();
  return halves.outcome === "unscreened" ? failed : halves;
}

/** A transient fault gives an empty answer. A fault of the configuration is thrown. */
async function ask(judging: Judging, stage: Stage, subject: Subject, canSplit: boolean): Promise<StageAnswer> {
  const request = stageRequest(judging.guard, stage, subject);
  try {
    const { text, stop, usage, refusalCategory = "" } = await complete(judging, request);
    // To a guard that looks for abuse, a harmful subject is a finding.
    if (REFUSED_SUBJECTS.includes(refusalCategory) && !violationsOf(judging.guard).includes("abuse")) {
      return { text: "", failure: "refused-subject" };
    }
    if (stop === "refusal") return { text, isRefusal: true };
    return seemsTruncated(request, usage.inputTokens, canSplit) ? { text, failure: "truncated" } : { text };
  } catch (error) {
    return { text: "", failure: readFailure(error) };
  }
}

async function complete(judging: Judging, request: ModelRequest): Promise<ModelReply> {
  const { model } = judging;
  const reply = await askModel(model, request, judging);
  if (reply.stop !== "length" || reply.text.trim() !== "") return reply;
  throw new ModelrigError(
    "guard/token-cap",
    `${model.id} used up the token cap on its output without answering. ` +
      "Switch its reasoning off on the server, or choose a moderator that doesn't reason at length.",
  );
}
