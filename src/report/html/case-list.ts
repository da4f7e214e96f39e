import { printable } from "../../base/text.js";
import { aroundMarks, clip, inertJson, splitAtMarks } from "../escape.js";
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
    ({ id, wrong, tone: caseTone = "bad", outcome, facets, texts = {}, marks: textMarks, timeline = [] }) => [
      shown(id),
      wrong ? caseTone : "",
      shown(outcome),
      pairs(facets),
      Object.entries(texts).map(([name, text]) =>
        [name, ...aroundMarks(text, textMarks?.[name] ?? [], Infinity)].map(shown),
      ),
      timeline.map(({ atMs, actor, text, tone = "", marks = [] }) => [
        formatDuration(atMs),
        actor,
        splitAtMarks(text, marks).map(shown),
        tone,
      ]),
    ],
  );
  return html`<section class="card" id="cases"><header><h2>Cases</h2><span class="soft" id="case-count" role="status"></span></header>
<div class="inset filters" id="case-filters" hidden>
<input type="search" id="case-search" placeholder="Search ids and text" aria-label="Search cases" autocomplete="off">
<label class="toggle"><input type="checkbox" id="case-wrong" autocomplete="off"> Only those to look at</label>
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

/** Runs in the page. Case text enters the document only through `append`, which never parses it. */
export const CASE_LIST_SCRIPT = String.raw`
const PAGE = 50;
const MOST_CHOICES = 300;
const MOST_SUGGESTIONS = 5000;
const ACTORS = ["user", "agent", "tool", "guard"];
const byId = (name) => document.getElementById("case-" + name);

const cases = JSON.parse(byId("data").textContent).map(([id, wrong, outcome, facets, texts, timeline]) => (
  { id, wrong, outcome, facets, texts, timeline }
));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

const marked = (pieces) => pieces.map((piece, at) => at % 2 ? element("mark", "", piece) : piece);

function searchText(item) {
  item.searchText ??= [item.id, item.outcome, ...[...item.facets, ...item.texts].map((named) => named.slice(1).join("")),
    ...item.timeline.map((event) => event[2].join(""))].join("\n").toLowerCase();
  return item.searchText;
}

function timeline(events) {
  const heads = element("li", "lanes-head", element("span"),
    element("span", "lanes", ACTORS.map((actor) => element("span", "", actor))));
  return element("ol", "timeline", heads, events.map(([time, actor, pieces, tone]) => element("li", tone,
    element("span", "time", time),
    element("span", "lanes", ACTORS.map((lane) => element("span", "lane", lane === actor && element("i", "dot")))),
    element("span", "event", element("b", "", actor), marked(pieces)),
  )));
}

function body({ facets, texts, timeline: events }) {
  return element("div", "case-body",
    element("p", "soft", facets.map(([name, value]) => element("span", "facet", name + " ", element("b", "", value)))),
    texts.length > 0 && element("div", "texts",
      texts.map(([name, ...pieces]) => element("div", "", element("h3", "soft", name), element("pre", "", marked(pieces))))),
    events.length > 0 && timeline(events),
  );
}

function row(item) {
  const steps = item.timeline.slice(0, 16).map((event) => element("i", "dot " + event[3]));
  const details = element("details", "case", element("summary", "",
    element("span", "outcome", element("span", item.wrong ? "badge " + item.wrong : "badge", item.outcome)),
    element("code", "", item.id),
    element("span", "preview", steps.length > 0 ? steps : (item.texts[0]?.[2] ?? item.texts[0]?.[1])?.slice(0, 200)),
    element("span", "about soft", item.facets.map((facet) => facet[1]).filter(Boolean).join(" · ")),
  ));
  details.addEventListener("toggle", () => details.append(body(item)), { once: true });
  return details;
}

function filter(name, valueOf) {
  const counts = new Map();
  for (const value of cases.map(valueOf)) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  if (counts.size < 2) return [];
  const options = [...counts.keys()].sort()
    .map((value) => new Option(value.slice(0, 80) + " (" + counts.get(value).toLocaleString("en") + ")", value));
  // A long menu cannot be read, so there the reader types, and the browser suggests.
  const isTyped = counts.size > MOST_CHOICES;
  const control = isTyped ? element("input") : element("select", "", new Option("Any " + name, ""), options);
  control.setAttribute("aria-label", name);
  control.setAttribute("autocomplete", "off");
  byId("filters").append(control);
  if (isTyped) {
    const list = element("datalist", "", options.slice(0, MOST_SUGGESTIONS));
    list.id = "case-choices-" + byId("filters").childElementCount;
    control.placeholder = "Any " + name;
    control.setAttribute("list", list.id);
    byId("filters").append(list);
  }
  const fits = (item, wanted) => counts.has(wanted) ? valueOf(item) === wanted : valueOf(item)?.includes(wanted);
  return [{ name, control, fits }];
}

const facetNames = new Set(cases.flatMap((item) => item.facets.map((facet) => facet[0])));
const filters = [
  ...filter("outcome", (item) => item.outcome),
  ...[...facetNames].flatMap((name) => filter(name, (item) => item.facets.find((facet) => facet[0] === name)?.[1])),
];

let matches = [];

function showMore() {
  const drawn = byId("rows").childElementCount;
  byId("rows").append(...matches.slice(drawn, drawn + Math.max(PAGE, Math.min(drawn, 10 * PAGE))).map(row));
  byId("more").hidden = byId("rows").childElementCount === matches.length;
}

function refresh() {
  const sought = byId("search").value.trim().toLowerCase();
  const words = sought.split(/\s+/).filter(Boolean);
  const onlyWrong = byId("wrong").checked;
  const chosen = filters.filter(({ control }) => control.value);
  const found = cases.filter((item) => (item.wrong || !onlyWrong)
    && chosen.every(({ control, fits }) => fits(item, control.value))
    && words.every((word) => searchText(item).includes(word)));
  const isSought = (item) => item.id.toLowerCase() === sought;
  matches = sought ? [...found.filter(isSought), ...found.filter((item) => !isSought(item))] : found;
  byId("count").textContent = matches.length.toLocaleString("en") + " of " + cases.length.toLocaleString("en");
  byId("none").hidden = matches.length > 0;
  byId("rows").replaceChildren();
  showMore();
}

// The address holds the filters, so that Back, a reload and a shared link all show the same list.
const controls = [["search", byId("search")], ...filters.map(({ name, control }) => ["by-" + name, control])];
let lastChanged;

function saveState({ target }) {
  const state = new URLSearchParams(controls.flatMap(([name, { value }]) => value ? [[name, value]] : []));
  if (byId("wrong").checked) state.set("wrong", "1");
  // Typing makes one step of history, and not one for each letter.
  const isTyping = target === lastChanged && target.matches("input:not([type=checkbox])");
  history[isTyping ? "replaceState" : "pushState"](null, "", "#cases?" + state);
  lastChanged = target;
  refresh();
}

function loadState() {
  const state = new URLSearchParams(location.hash.startsWith("#cases?") ? location.hash.slice(7) : "");
  for (const [name, control] of controls) {
    control.value = state.get(name) ?? "";
    // A link may name a choice that this report lacks.
    if (control.selectedIndex === -1) control.value = "";
  }
  byId("wrong").checked = state.has("wrong");
  lastChanged = undefined;
  refresh();
}

byId("filters").hidden = false;
byId("filters").addEventListener("input", saveState);
byId("more").firstElementChild.addEventListener("click", showMore);
addEventListener("hashchange", loadState);
loadState();
if (location.hash.startsWith("#cases?")) document.getElementById("cases").scrollIntoView();
// An open timeline shows what the rows of dots stand for.
if (matches[0]?.timeline.length > 0) byId("rows").firstElementChild.open = true;
`;
