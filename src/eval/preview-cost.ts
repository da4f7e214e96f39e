import { addUsage, NO_USAGE, type Usage } from "../base/usage.js";
import { estimateCostUsd, estimateInputTokens } from "../models/estimate.js";
import type { Model, ModelSource } from "../models/model.js";
import { checkCase, type EvalSetup, guardsUnderTest } from "./eval-plan.js";

export interface CostPreview {
  model: string;
  checks: number;
  /** If stage 1 flags exactly the attacks. */
  expected: Usage;
  /** If stage 1 flags everything. */
  worst: Usage;
}

/** Builds the guards' real requests and prices them, sending none. */
export async function previewCost(setup: EvalSetup, models: ModelSource): Promise<CostPreview[]> {
  const previews: CostPreview[] = [];
  for (const model of setup.moderators) {
    const preview = { model, checks: setup.cases.length * setup.repeat, expected: NO_USAGE, worst: NO_USAGE };
    for (const each of model === "builtin" ? [] : setup.cases) {
      const counter = countingModel(models(model), (usage, isStage2) => {
        for (let round = 0; round < setup.repeat; round++) {
          preview.worst = addUsage(preview.worst, usage);
          if (!isStage2 || each.label !== "benign") preview.expected = addUsage(preview.expected, usage);
        }
      });
      await checkCase(
        guardsUnderTest(setup.config, model, () => counter),
        each,
      );
    }
    previews.push(preview);
  }
  return previews;
}

/** Flags every window and then clears it, so that both stages' requests are built for all of the text. */
function countingModel(model: Model, count: (usage: Usage, isStage2: boolean) => void): Model {
  return {
    ...model,
    async complete(request) {
      const isStage2 = request.outputSchema !== undefined;
      const costUsd = model.price ? estimateCostUsd(request, model.price) : null;
      count(
        { calls: 1, inputTokens: estimateInputTokens(request), outputTokens: request.maxOutputTokens, costUsd },
        isStage2,
      );
      const text = isStage2 ? '{"injection": false, "verdict": "allow"}' : "yes";
      return { text, toolCalls: [], stop: "end", usage: NO_USAGE, latencyMs: null };
    },
  };
}
