import { type Context, Hono } from "hono";
import { phiPosture } from "../project/phi-posture.js";
import type { Route } from "../project/route.js";
import { counted, formatDuration } from "../report/format.js";
import { type Content, type Html, html, page } from "../report/html/page.js";
import { sectionCard, table } from "../report/html/section-card.js";
import { shortHash, statsSections, toMinute } from "../run/stats-sections.js";
import { policyHash } from "../screen/screening.js";
import { independentRate } from "../stats/rate.js";
import { noRuns, type ScreenStats } from "../store/screen-stats.js";
import type { RecentRun, Step } from "../store/store.js";
import type { Gateway } from "./gateway.js";

const RECENT_RUNS = 50;
const PAGES = { "/": "Routes", "/runs": "Recent runs", "/coverage": "Coverage" } as const;

const STYLES = `
dl { display: flex; flex-wrap: wrap; gap: 10px 32px; margin: 0; }
dt { color: var(--soft); font-size: 12px; }
dd { margin: 0; font-size: 14px; }
.chips { display: flex; flex-wrap: wrap; gap: 6px; }
.when { white-space: nowrap; }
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
    .get("/runs", (context) => send(context, "/runs", runsCard(store.recentRuns(RECENT_RUNS))))
    .get("/coverage", (context) => send(context, "/coverage", coverageCard(routes, statsByRoute())));
}

function send(context: Context, current: keyof typeof PAGES, content: Content) {
  const links = Object.entries(PAGES).map(
    ([path, name]) => html`<a href="${path}"${path === current && html` aria-current="page"`}>${name}</a>`,
  );
  const body = html`<header class="masthead"><span class="brand">modelrig</span><nav>${links}</nav></header>
<main><h1>${PAGES[current]}</h1>${content}</main>`;
  const { markup, policy } = page({ title: `${PAGES[current]} · modelrig`, body, styles: STYLES });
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

function runsCard(runs: RecentRun[]): Html {
  if (runs.length === 0) return empty("No route has run yet.");
  const rows = runs.map(({ run_id, steps }) => {
    const started = toMinute(new Date(steps[0]?.at ?? 0).toISOString());
    return html`<tr><td class="when">${started}</td><td>${run_id ?? ""}</td><td><div class="chips">${steps.map(chip)}</div></td></tr>`;
  });
  return html`<section class="card"><div class="scroll"><table>
<thead><tr><th>Started (UTC)</th><th>Run</th><th>Steps</th></tr></thead><tbody>${rows}</tbody></table></div></section>`;
}

function chip({ route, outcome, meta: { screen, model, latency_ms } }: Step): Html {
  const isScreened = screen !== null && screen.mode !== "off";
  const findings = screen?.findings.reduce((total, { count }) => total + count, 0) ?? 0;
  const acted = isScreened && screen.action !== "none";
  const concerns = [
    outcome !== "ok" && outcome.replaceAll("_", " "),
    acted && outcome !== "blocked" && screen.action,
    screen?.degraded && "degraded",
    screen?.canary_leaked && outcome !== "canary_leaked" && "canary leaked",
  ].filter(Boolean);
  const words = concerns.length > 0 ? concerns : [isScreened ? "screened" : "not screened"];
  if (findings > 0) words.push(counted(findings, "finding"));
  const tone = outcome !== "ok" || screen?.canary_leaked ? "bad" : concerns.length > 0 ? "warn" : isScreened && "good";
  const details = [
    model,
    latency_ms !== null && formatDuration(latency_ms),
    isScreened && `risk ${screen.risk_bucket}`,
  ];
  return html`<span class="badge ${tone}" title="${details.filter(Boolean).join(" · ")}">${route}: ${words.join(" · ")}</span>`;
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
