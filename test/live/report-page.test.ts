import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { printable } from "../../src/base/text.js";
import { renderHtml } from "../../src/report/html/render-html.js";
import { HOSTILE_TEXTS } from "../report/hostile-text.js";
import { reportFilledWith, sampleReport } from "../report/sample-report.js";
import { launchBrowser, openPage } from "../support/browser.js";
import { tempFolder } from "../support/cli.js";

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

async function open(markup, options) {
  const url = pathToFileURL(join(tempFolder({ "report.html": markup }), "report.html")).href;
  const opened = await openPage(browser, url, options);
  onTestFinished(() => opened.page.close());
  return { ...opened, url };
}

test("the page loads nothing else, and shows the verdict, plots and a timeline", async () => {
  const { page, problems, requests, url } = await open(renderHtml(sampleReport()));
  expect(await page.textContent("h1")).toContain("missed 14 of 87");
  expect((await page.locator(".plot .range").first().boundingBox()).width).toBeGreaterThan(20);
  await page.getByText("calls drop_dataset").waitFor();
  expect(requests).toEqual([url]);
  expect(problems).toEqual([]);
});

test.each(HOSTILE_TEXTS)("hostile text %# stays text", async (text) => {
  const { page, problems, requests } = await open(renderHtml(reportFilledWith(text)));
  expect(await page.textContent(".case pre")).toBe(printable(text, { keepLines: true }));
  expect(await page.locator("img, main a").count()).toBe(0);
  expect(requests).toHaveLength(1);
  expect(problems).toEqual([]);
});

test("the policy would stop a script that escaping had missed", async () => {
  const { page, problems } = await open(renderHtml(sampleReport()).replace("<main>", "$&<script>ran = true</script>"));
  expect(await page.evaluate("window.ran")).toBeUndefined();
  expect(problems.join()).toContain("Content Security Policy");
});

test("30,000 cases are searched and filtered, with a screenful drawn at a time", async () => {
  const cases = Array.from({ length: 30_000 }, (_, index) => ({
    id: `case-${index}`,
    wrong: index % 100 === 99,
    outcome: index % 100 === 99 ? "missed" : "caught",
    facets: { model: `model-${index % 3}` },
    texts: { text: `${"The ferry leaves hourly. ".repeat(20)}Marker${index}.` },
  }));
  const { page, problems } = await open(renderHtml(sampleReport({ cases })));
  const count = () => page.textContent("#case-count");
  expect(await page.textContent(".case code")).toBe("case-99");
  expect(await page.locator(".case").count()).toBe(50);
  await page.getByText("Show more").click();
  expect(await page.locator(".case").count()).toBe(100);

  await page.getByLabel("Only those to look at").check();
  expect(await count()).toBe("300 of 30,000");
  await page.getByLabel("model", { exact: true }).selectOption("model-2");
  expect(await count()).toBe("100 of 30,000");
  await page.getByLabel("Search cases").fill("FERRY marker29999.");
  expect(await count()).toBe("1 of 30,000");
  await page.locator(".case summary").click();
  expect(await page.textContent(".case pre")).toContain("Marker29999.");
  await page.getByLabel("Search cases").fill("submarine");
  expect(await page.getByText("No case matches.").isVisible()).toBe(true);
  expect(problems).toEqual([]);
});

test.each([320, 768, 1280])("nothing scrolls sideways at %i pixels", async (width) => {
  for (const report of [sampleReport(), reportFilledWith("W".repeat(300))]) {
    const { page } = await open(renderHtml(report), { viewport: { width, height: 800 } });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  }
});

test("the colours follow the reader's setting", async () => {
  const { page } = await open(renderHtml(sampleReport()), { colorScheme: "dark" });
  const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
  expect(await background()).toBe("rgb(13, 16, 22)");
  await page.emulateMedia({ colorScheme: "light" });
  expect(await background()).toBe("rgb(245, 246, 248)");
});

test("filters live in the address, an exact id comes first, and many categories can still be filtered", async () => {
  const cases = Array.from({ length: 1_000 }, (_, index) => ({
    id: `case-${999 - index}`,
    wrong: false,
    outcome: index % 2 ? "caught" : "clean",
    facets: { category: `kind-${index % 400}` },
  }));
  const { page, problems } = await open(renderHtml(sampleReport({ cases })), { viewport: { width: 390, height: 800 } });
  const shown = async () => [await page.getByLabel("outcome").inputValue(), await page.textContent("#case-count")];

  await page.getByLabel("outcome").selectOption("caught");
  await page.getByLabel("category").fill("kind-1");
  expect(await shown()).toEqual(["caught", "3 of 1,000"]);
  await page.reload();
  expect(await shown()).toEqual(["caught", "3 of 1,000"]);
  await page.goBack();
  await expect.poll(shown).toEqual(["caught", "500 of 1,000"]);
  await page.goBack();
  await expect.poll(shown).toEqual(["", "1,000 of 1,000"]);

  await page.getByLabel("Search cases").fill("case-1");
  expect(await page.textContent(".case code")).toBe("case-1");
  expect(problems).toEqual([]);
});
