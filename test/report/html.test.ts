import fc from "fast-check";
import { expect, test } from "vitest";
import { html, page } from "../../src/report/html/page.js";
import { renderHtml } from "../../src/report/html/render-html.js";
import { hostileText, LOG_COMMAND } from "./hostile-text.js";
import { reportFilledWith, sampleReport } from "./sample-report.js";

const CASE_DATA = /(<script type="application\/json" id="case-data">)(.*?)(<\/script>)/s;
const casesIn = (markup) => JSON.parse(CASE_DATA.exec(markup)[2]);

test("the template tag escapes values, but not other templates", () => {
  const items = ["<a>", 0].map((item) => html`<li title="${'"'}">${item}</li>`);
  expect(html`<ul>${items}${false}${undefined}</ul>`.markup).toBe(
    '<ul><li title="&quot;">&lt;a&gt;</li><li title="&quot;">0</li></ul>',
  );
});

test("a page may load nothing, and only a served one may reach its origin", () => {
  const { markup, policy } = page({ title: "t", body: "b" });
  expect(markup).toContain(`content="${policy}"`);
  expect(policy).toMatch(/^default-src 'none'; .*script-src 'none'; connect-src 'none'/);
  expect(page({ title: "t", body: "b", served: true }).policy).toContain("connect-src 'self'; form-action 'self'");
});

test("hostile text adds no element, and cannot leave the case data", () => {
  const tagsIn = (markup) => markup.replace(CASE_DATA, "$1$3").match(/<[/!]?[\w-]+/g);
  const harmless = tagsIn(renderHtml(reportFilledWith("word")));
  fc.assert(
    fc.property(hostileText, (text) => {
      const markup = renderHtml(reportFilledWith(text));
      expect(tagsIn(markup)).toEqual(harmless);
      expect(casesIn(markup)).toHaveLength(2);
      expect(CASE_DATA.exec(markup)[2]).not.toContain("<!--");
      expect(markup).not.toMatch(LOG_COMMAND);
    }),
    { seed: 1 },
  );
});

test("models are compared only when there are several", () => {
  const [results] = sampleReport().sections;
  expect(renderHtml(sampleReport()).match(/<figure>/g)).toHaveLength(3);
  const oneModel = sampleReport({ sections: [{ ...results, rows: results.rows.slice(0, 2) }] });
  expect(renderHtml(oneModel)).not.toContain("Models compared");
});

test("an interval is drawn where its bounds lie on the axis", () => {
  const rows = [[{ rate: { count: 1, of: 10, ci: [0.05, 0.4] } }]];
  const markup = renderHtml(sampleReport({ sections: [{ title: "t", columns: ["rate"], rows }] }));
  expect(markup).toContain("<span>0%</span><span>25%</span><span>50%</span>");
  expect(markup).toMatch(/class="range" x1="10.00%" x2="80.00%".*cx="20.00%"/);
});

test("past the page's allowance, long texts are shortened and no case is dropped", () => {
  const [row] = sampleReport().cases;
  const cases = [row, ...Array(400).fill({ ...row, texts: { text: "x".repeat(150_000) } })];
  const markup = renderHtml(sampleReport({ cases }));
  expect(markup.length).toBeLessThan(31_000_000);
  expect(casesIn(markup)).toHaveLength(401);
  expect(casesIn(markup)[0]).toContainEqual([["text", "Hourly."]]);
});
