import { checkText } from "../../detect/check-text.js";
import { findIdentifiers } from "../../detect/pii/find-identifiers.js";
import type { Sidecar } from "../../detect/sidecar.js";
import type { SpanCase } from "../../trials/read-dataset.js";
import { judgeCase } from "./judge-case.js";
import type { ArmResult, RecallCase } from "./recall-run.js";
import { scoreArm } from "./score-arm.js";

/** Runs `safe-harbor@v1`, alone and then joined by the sidecar. A sidecar that fails ends the run: it is never scored. */
export async function measureRecall(
  cases: readonly SpanCase[],
  sidecar?: Sidecar,
  onProgress?: (done: number) => void,
): Promise<ArmResult[]> {
  const alone: RecallCase[] = [];
  const joined: RecallCase[] = [];
  for (const spanCase of cases) {
    checkText(spanCase.text);
    const found = findIdentifiers(spanCase.text);
    alone.push(judgeCase(spanCase, found));
    if (!sidecar) continue;
    const more = await sidecar.scan(spanCase.text, { source: "variable", tier: "semi" });
    joined.push(judgeCase(spanCase, [...found, ...more]));
    onProgress?.(joined.length);
  }
  return [scoreArm("in-process", alone), ...(sidecar ? [scoreArm("with sidecar", joined)] : [])];
}
