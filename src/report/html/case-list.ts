import { printable } from "../../base/text.js";
import { clip, inertJson } from "../escape.js";
import { formatDuration } from "../format.js";
import type { CaseRow } from "../report.js";
import { Html, html } from "./page.js";

/** All the case text in one page. Past it the longest texts are shortened, so that the page still opens quickly. */
const PAGE_TEXT_CHARS = 30_000_000;
const LONGEST_TEXT = 200_000;

/** The cases as data, and the frame that `CASE_LIST_SCRIPT` fills a screenful at a time. */
export function caseList(cases: readonly CaseRow[]): Html {
  const most = longestAffordable(cases);
  const shown = (text: string) => printable(clip(text, most), { keepLines: true });
  const pairs = (record: Record<string, string>) => Object.entries(record).map((pair) => pair.map(shown));
  const data = [...cases.filter(({ wrong }) => wrong), ...cases.filter(({ wrong }) => !wrong)].map(
    ({ id, wrong, outcome, facets, texts = {}, timeline = [] }) => [
      shown(id),
      wrong ? 1 : 0,
      shown(outcome),
      pairs(facets),
      pairs(texts),
      timeline.map(({ atMs, actor, text, tone = "" }) => [formatDuration(atMs), actor, shown(text), tone]),
    ],
  );
  return html`<section class="card" id="cases"><header><h2>Cases</h2><span class="soft" id="case-count" role="status"></span></header>
<div class="inset filters" id="case-filters" hidden>
<input type="search" id="case-search" placeholder="Search ids and text" aria-label="Search cases">
<label class="toggle"><input type="checkbox" id="case-wrong"> Only those to look at</label>
</div>
<noscript><p class="inset soft">The list of cases needs JavaScript. The JSON report holds them too.</p></noscript>
<div id="case-rows"></div>
<p class="more soft" id="case-none" hidden>No case matches.</p>
<p class="more" id="case-more" hidden><button type="button">Show more</button></p>
<script type="application/json" id="case-data">${new Html(inertJson(JSON.stringify(data)))}</script>
</section>\n`;
}

function longestAffordable(cases: readonly CaseRow[]): number {
  const lengths = cases.flatMap(({ texts = {}, timeline = [] }) =>
    [...Object.values(texts), ...timeline.map(({ text }) => text)].map(({ length }) => length),
  );
  let most = LONGEST_TEXT;
  while (most > 200 && lengths.reduce((sum, length) => sum + Math.min(length, most), 0) > PAGE_TEXT_CHARS) most >>= 1;
  return most;
}
