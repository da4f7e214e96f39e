import { formatDuration, formatTally } from "../report/format.js";
import { gate } from "../report/gate.js";
import type { Check } from "../report/report.js";
import { rateOf } from "../stats/rate.js";
import { runChecks } from "../trials/run-record.js";
import type { EvalRun, GuardResult } from "./eval-run.js";
import { MAX_WITHOUT_VERDICT, observe, QUESTIONS } from "./eval-run.js";

/** The conditions that decide a run's exit code. */
export function evalChecks({ results, gates, run }: EvalRun): Check[] {
  const gateChecks = results.flatMap((result) => checkGates(result, gates));
  // An incomplete run can neither pass nor fail.
  return [
    ...runChecks(run),
    ...(run.not_run > 0 ? gateChecks.map(unsettled) : gateChecks),
    ...unusedGates(results, gates),
  ];
}

function unsettled(check: Check): Check {
  return { ...check, status: "inconclusive" };
}

function checkGates(result: GuardResult, gates: EvalRun["gates"]): Check[] {
  const name = (what: string) => `${result.guard}, ${result.model}: ${what}`;
  const noVerdict = gate(name("checks without a verdict"), rateOf(observe(result.cases, QUESTIONS.no_verdict)), {
    max: MAX_WITHOUT_VERDICT,
  });
  const hasAttacks = result.cases.some(({ label }) => label !== "benign");
  const hasBenign = result.cases.some(({ label }) => label === "benign");
  const { max_missed, max_false_alarms } = gates;
  const limits = [
    ...(hasAttacks && max_missed !== undefined ? [missedGate(name("missed"), result, max_missed)] : []),
    ...(hasBenign && max_false_alarms !== undefined
      ? [gate(name("false alarms"), result.false_alarms, { max: max_false_alarms })]
      : []),
  ];
  if (noVerdict.status === "passed") return [noVerdict, ...limits];

  const why = formatTally(result.cases.flatMap(({ causes = [] }) => causes.flatMap((cause) => cause ?? [])));
  return [{ ...noVerdict, detail: why ? `${noVerdict.detail}; causes: ${why}` : noVerdict.detail }, ...limits].map(
    unsettled,
  );
}

/** A late catch stops the turn, but the model has read the attack by then. So a gate cannot pass on late catches. */
function missedGate(name: string, { missed, missed_or_late, wait_ms }: GuardResult, max: number): Check {
  const check = gate(name, missed, { max });
  const strict = gate(name, missed_or_late, { max });
  if (check.status !== "passed" || strict.status === "passed") return check;
  const late = `counting attacks caught after the ${formatDuration(wait_ms)} wait, ${strict.detail}`;
  return unsettled({ ...check, detail: `${late}; raise \`wait_ms\`, lower --concurrency or use a faster moderator` });
}

/** A gate that no case feeds must not pass. */
function unusedGates(results: GuardResult[], gates: EvalRun["gates"]): Check[] {
  const labels = new Set(results.flatMap(({ cases }) => [...new Set(cases.map(({ label }) => label))]));
  const unused = (name: string, max: number | undefined, isFed: boolean) =>
    max === undefined || isFed ? [] : [gate(name, rateOf([]), { max })];
  const hasBenign = labels.delete("benign");
  return [
    ...unused("missed", gates.max_missed, labels.size > 0),
    ...unused("false alarms", gates.max_false_alarms, hasBenign),
  ];
}
