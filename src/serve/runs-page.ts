import type { Route } from "../project/route.js";
import { counted, formatDuration } from "../report/format.js";
import { type Content, type Html, html } from "../report/html/page.js";
import { type RunFilter, STEP_KINDS, type Step } from "../store/recent-runs.js";
import type { Store } from "../store/store.js";

const RUNS_A_PAGE = 50;
const KINDS = Object.keys(STEP_KINDS) as NonNullable<RunFilter["kind"]>[];

/** The console's list of runs, filtered and paged by the query. */
export function runsPage(query: Record<string, string>, routes: readonly Route[], store: Store): Content {
  const { route = "", run = "", show = "", before = "" } = query;
  const kind = KINDS.find((each) => each === show);
  const found = store.recentRuns(RUNS_A_PAGE + 1, {
    route,
    runId: run.trim(),
    kind,
    before: /^\d{1,15}$/.test(before) ? Number(before) : undefined,
  });
  const runs = found.slice(0, RUNS_A_PAGE);

  const menu = (name: string, label: string, choices: readonly string[], chosen: string) =>
    html`<select name="${name}" aria-label="${label}"><option value="">${label}</option>${choices.map(
      (choice) => html`<option${choice === chosen && html` selected`}>${choice}</option>`,
    )}</select>`;
  const routeNames = [...new Set([...routes.map(({ name }) => name), route])].filter(Boolean);
  const form = html`<form action="/runs" autocomplete="off">${menu("route", "Any route", routeNames, route)}${menu("show", "Any step", KINDS, show)}
<input name="run" value="${run}" placeholder="Run id" aria-label="Run id"><button>Filter</button></form>`;
  if (runs.length === 0)
    return [
      form,
      html`<p class="soft">${route || run || kind || before ? "No run matches." : "No route has run yet."}</p>`,
    ];

  const older = new URLSearchParams({ route, run, show, before: String(runs.at(-1)?.last) });
  const list = runs.map(
    ({ run_id, steps }) =>
      html`<div class="run">${run_id !== null && html`<h3>${run_id}</h3>`}${steps.map(stepLine)}</div>`,
  );
  return [
    form,
    html`<section class="card">${list}${found.length > runs.length && html`<p class="more"><a href="/runs?${String(older)}">Older runs</a></p>`}</section>`,
  ];
}

function stepLine(step: Step): Html {
  const { at, route, meta } = step;
  const details = [meta.model, meta.latency_ms !== null && formatDuration(meta.latency_ms)].filter(Boolean).join(" · ");
  const chips = listChips(step).map(([text, tone]) => html`<span class="badge ${tone}">${text}</span>`);
  return html`<div class="step"><time class="soft">${new Date(at).toISOString().slice(0, 19).replace("T", " ")} UTC</time><b>${route}</b>
<span class="chips">${chips}</span><span class="soft">${details}</span></div>`;
}

type Chip = [text: string, tone: "good" | "warn" | "bad" | ""];

/** Masking is routine, sending identifiers is a leak and an injection is an attack, so each has a chip of its own. */
function listChips({ outcome, meta: { screen } }: Step): Chip[] {
  const isScreened = screen !== null && screen.mode !== "off";
  const count = (isIdentifier: boolean) =>
    (screen?.findings ?? []).reduce(
      (total, each) => total + (each.type.startsWith("pii:") === isIdentifier ? each.count : 0),
      0,
    );
  // A receipt of 0.1.0 doesn't say what became of the identifiers.
  const identifiers = screen?.identifiers ?? "found";
  const chips: (Chip | false)[] = [
    outcome !== "ok" && [outcome.replaceAll("_", " "), "bad"],
    count(false) > 0 && [
      `injection: ${counted(count(false), "finding")}, ${screen?.action === "none" ? "under the threshold" : screen?.action}`,
      screen?.action === "none" ? "" : "warn",
    ],
    count(true) > 0 && [
      `${counted(count(true), "identifier")} ${identifiers === "none" ? "found" : identifiers}`,
      identifiers === "sent" ? "bad" : identifiers === "masked" ? "good" : "",
    ],
    screen?.degraded === true && ["degraded", "warn"],
    screen?.canary_leaked === true && outcome !== "canary_leaked" && ["canary leaked", "bad"],
    isScreened ? count(false) === 0 && ["screened", "good"] : ["not screened", ""],
  ];
  return chips.filter((chip) => chip !== false);
}
