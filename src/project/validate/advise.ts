import { resolveDetectors } from "../../detect/catalog.js";
import { orUndefined } from "../../files/read-text.js";
import { isError, validItems } from "../file-check.js";
import { type Proof, proofState, readProofs } from "../proof.js";
import type { Resolution } from "../resolve-route.js";
import type { FileTree } from "../route-files.js";

// Advisories that depend on more than the route's own files. A running route has no use for them.

export async function adviseOnClassifiers({ route, check }: Resolution): Promise<void> {
  for (const [id, index] of validItems(check.content.screen?.detectors)) {
    const missing = route.screen.detectors.includes(id) && (await resolveDetectors([id])[0]?.missing?.());
    if (!missing) continue;
    check.advise(["screen", "detectors", index], "screen/classifier-missing", {
      message: `\`${id}\` is not installed here`,
      why: "the route will screen without it, and its receipts will say `degraded`.",
      fix: `it lacks ${missing}. Install that, or use \`classifier:builtin@v1\`, which ships with modelrig`,
    });
  }
}

export function adviseOnGrounding(resolution: Resolution, tree: FileTree): void {
  const { route, check } = resolution;
  const proof = currentProofs(resolution, tree).find(({ change }) => change.kind === "spotlight");
  if (route.grounding?.assembly !== "legacy") return;

  const path = check.content.grounding ? ["grounding", "assembly"] : ["require"];
  const why = "whoever writes a page that the search finds can write instructions beside yours.";
  if (proof?.verdict === "equivalent") {
    const isCandidate = route.candidates.some(({ id }) => id === proof.model);
    const model = isCandidate ? proof.model : `${proof.model}, which is not one of its candidates`;
    const margin = Number((proof.margin * 100).toPrecision(10));
    check.advise(path, "grounding/legacy-proven", {
      message: `this route is still legacy, although spotlight proved equivalent within a margin of ${margin}% on ${proof.cases} cases with ${model}`,
      why,
      fix: "set `grounding.assembly: spotlight`",
    });
    return;
  }
  check.advise(path, "grounding/legacy", {
    message: "legacy grounding puts search results in the system prompt",
    why,
    fix: proof
      ? `the last bakeoff's verdict was ${proof.verdict}: ${proof.verdict === "regressed" ? "rework the prompt" : "add cases"}, and run it again`
      : `run \`modelrig bakeoff ${route.file} --save-proof\`, then set \`grounding.assembly: spotlight\``,
  });
}

/** The proofs that still describe the route. The others get an advisory. */
function currentProofs({ route, check }: Resolution, tree: FileTree): Proof[] {
  // A route with errors has no content to compare.
  if (check.diagnostics.some(isError)) return [];
  const fix = `run \`modelrig bakeoff ${route.file} --save-proof\` again, or delete the proof`;
  const found = orUndefined(
    () => readProofs(route.file, tree),
    ([cause]) => {
      if (!cause) return;
      const message = `the proof cannot be read: ${cause.message}`;
      const why = "it proves nothing about this route.";
      const remedy = cause.code === "proof/newer-version" ? cause.fix : fix;
      check.diagnostics.push({ ...cause, severity: "warning", code: "proof/unreadable", message, why, fix: remedy });
    },
  );

  return (found?.proofs ?? []).filter((proof) => {
    const state = proofState(proof, route);
    if (state === "stale") {
      check.advise(["route"], "proof/stale", {
        message: `the ${proof.change.kind} proof in ${found?.document.file} is stale`,
        why: "the route's prompt, schema, candidates or policy changed after that bakeoff.",
        fix,
      });
    } else if (state === "applied" && proof.verdict === "regressed") {
      check.advise(["route"], "proof/regressed", {
        message: `this route has made a ${proof.change.kind} change that regressed in its bakeoff`,
        why: `it did worse on ${proof.cases} cases with ${proof.model}.`,
        fix: "undo the change, or delete the proof if you accept the loss",
      });
    }
    return state !== "stale";
  });
}
