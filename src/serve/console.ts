import { type Context, Hono } from "hono";
import { groupBy } from "../base/collections.js";
import { phiPosture } from "../project/phi-posture.js";
import type { Route } from "../project/route.js";
import { counted } from "../report/format.js";
import { type Content, type Html, html, page } from "../report/html/page.js";
import { sectionCard, table } from "../report/html/section-card.js";
import { shortHash, statsSections } from "../run/stats-sections.js";
import { policyHash } from "../screen/screening.js";
import { independentRate } from "../stats/rate.js";
import { noRuns, type ScreenStats } from "../store/screen-stats.js";
import type { Store } from "../store/store.js";
import type { Gateway } from "./gateway.js";
import { runsPage } from "./runs-page.js";

const MAX_TOOL_ROWS = 100;
const PAGES = { "/": "Routes", "/runs": "Recent runs", "/guards": "Guards", "/coverage": "Coverage" } as const;

const STYLES = `
dl { display: flex; flex-wrap: wrap; gap: 10px 32px; margin: 0; }
dt { color: var(--soft); font-size: 12px; }
dd { margin: 0; font-size: 14px; }
form { display: flex; flex-wrap: wrap; gap: 8px; }
.run + .run { border-top: 1px solid var(--line); }
.run { display: grid; gap: 6px; padding: 12px 22px; overflow-wrap: anywhere; }
.step, .chips { display: flex; flex-wrap: wrap; align-items: baseline; gap: 4px 10px; }
.chips { gap: 6px; }
.step time { font-variant-numeric: tabular-nums; }
`;

/** Server-rendered pages over the store's counts. They run no script, and no content can reach them. */
export function consolePages({ routes, store }: Gateway): Hono {
  const statsByRoute = () => new Map(store.screenStats().map((stats) => [stats.route, stats]));
  return new Hono()
    .get("/", (context) => {
      const stats = statsByRoute();
      const cards = routes.map((route) => controlCard(route, stats.get(route.name) ?? noRuns(route.name)));
      return send(context, "/", cards.length > 0 ? cards : empty("No routes are served, only the guards."));
    })
    .get("/runs", (context) => send(context, "/runs", runsPage(context.req.query(), routes, store)))
    .get("/guards", (context) => send(context, "/guards", guardCards(store)))
    .get("/coverage", (context) => send(context, "/coverage", coverageCard(routes, statsByRoute())));
}

function send(context: Context, current: keyof typeof PAGES, content: Content) {
  const links = Object.entries(PAGES).map(
    ([path, name]) => html`<a href="${path}"${path === current && html` aria-current="page"`}>${name}</a>`,
  );
  const body = html`<header class="masthead"><span class="brand">modelrig</span><nav>${links}</nav></header>
<main><h1>${PAGES[current]}</h1>${content}</main>`;
  const { markup, policy } = page({ title: `${PAGES[current]} · modelrig`, body, styles: STYLES, served: true });
  return context.html(markup, 200, { "content-security-policy": `${policy}; frame-ancestors 'none'` });
}

function empty(text: string): Html {
  return html`<p class="soft">${text}</p>`;
}

function controlCard(route: Route, stats: ScreenStats): Html {
  const { screen, mask, grounding, classification } = route;
  const isScreened = screen.mode !== "off";
  const { masked, zeroRetention, sidecar } = phiPosture(route);
  const posture = [masked && "mask≥redact", zeroRetention && "zero_retention", sidecar && "sidecar"].filter(Boolean);
  const piiCount = screen.detectors.filter((id) => id.startsWith("pii:")).length;
  const detectors = screen.detectors.filter((id) => !id.startsWith("pii:"));
  const facts = {
    Detectors: isScreened && [...detectors, ...(piiCount > 0 ? [counted(piiCount, "PII detector")] : [])].join(", "),
    "On a finding":
      isScreened && `untrusted: ${screen.on.untrusted}, semi: ${screen.on.semi}, from ${screen.threshold}`,
    Mask: mask.mode,
    Grounding: grounding?.assembly,
    "PHI posture": classification === "phi" && posture.join(" · "),
    Policy: (isScreened || mask.mode !== "off") && shortHash(policyHash(route)),
    Runs: `${counted(stats.runs, "run")}, ${stats.failed} failed`,
  };
  const tone = { enforce: "good", detect: "warn", off: "" }[screen.mode];
  return html`<section class="card"><header><h2>${route.name} <span class="soft">v${route.version} · Control</span></h2>
<span class="badge ${tone}">screen: ${screen.mode}</span></header>
<div class="inset"><dl>${Object.entries(facts).map(([name, value]) => value && html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl></div>
${stats.runs > 0 && statsSections(stats).map(table)}</section>`;
}

function guardCards(store: Store): Content {
  const [today, month] = [1, 30].map((days) => store.checkCounts(days));
  if (!month?.length) return empty("No guard has been asked in the last 30 days. Calls to /v1/check are counted here.");
  const total = (rows: typeof month) => rows.reduce((sum, { count }) => sum + count, 0);
  const notable = month.filter(({ outcome, tool }) => tool !== "" && outcome !== "clean" && outcome !== "allowed");
  const outcomes = sectionCard({
    title: "Checks",
    columns: ["Guard", "Outcome", "Today (UTC)", "Last 30 days"],
    rows: [...groupBy(month, ({ guard }) => guard)].flatMap(([guard, checks]) =>
      [...groupBy(checks, ({ outcome }) => outcome)].map(([outcome, rows]) => [
        guard,
        outcome,
        total(today?.filter((each) => each.guard === guard && each.outcome === outcome) ?? []),
        total(rows),
      ]),
    ),
  });
  const tools = sectionCard({
    title: "Tools whose results were stopped or whose calls were held, in the last 30 days",
    columns: ["Tool", "Guard", "Outcome", "Times"],
    rows: notable.slice(0, MAX_TOOL_ROWS).map(({ tool, guard, outcome, count }) => [tool, guard, outcome, count]),
  });
  return [outcomes, notable.length > 0 && tools];
}

function coverageCard(routes: readonly Route[], stats: Map<string, ScreenStats>): Html {
  const modes = new Map(routes.map(({ name, screen }) => [name, screen.mode]));
  const all = [...new Set([...modes.keys(), ...stats.keys()])].map((name) => stats.get(name) ?? noRuns(name));
  const runs = all.reduce((total, each) => total + each.runs, 0);
  const screened = all.reduce((total, each) => total + each.screened.count, 0);
  return sectionCard({
    title: "Share of runs that were screened",
    columns: ["Route", "Screen now", "Runs", "Screened"],
    rows: [
      ...all.map((each) => [each.route, modes.get(each.route) ?? "not served", each.runs, { rate: each.screened }]),
      ["All routes", "", runs, { rate: independentRate(screened, runs) }],
    ],
  });
}
