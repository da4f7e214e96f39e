import { expect, onTestFinished, test } from "vitest";
import { INJ } from "../guard/support.js";
import { serve } from "../serve/support.js";
import { launchBrowser, openPage } from "../support/browser.js";

test.each(["light", "dark"])("the console shows cards, chips and coverage in %s", async (colorScheme) => {
  const { call, url } = await serve();
  for (const email of ["Hello", "From mira@example.org", INJ])
    await call("/v1/routes/triage/run", { input: { email }, run_id: "job-1" });
  await call("/v1/routes/plain/run", {});
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const { page, problems, requests } = await openPage(browser, url, { colorScheme });
  const snap = (name) =>
    process.env.SCREENSHOTS &&
    page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${colorScheme}.png`, fullPage: true });

  expect(await page.locator(".card", { hasText: "triage" }).innerText()).toMatch(/screen: enforce.*3 runs.*pii:email/s);
  await snap("routes");

  await page.getByRole("link", { name: "Recent runs" }).click();
  expect(await page.locator(".chips .badge").allInnerTexts()).toEqual([
    "plain: not screened",
    "triage: screened",
    expect.stringContaining("1 finding"),
    expect.stringContaining("blocked"),
  ]);
  await snap("runs");

  await page.getByRole("link", { name: "Coverage" }).click();
  expect(await page.locator("tr", { hasText: "All routes" }).innerText()).toMatch(/75\.0%.*3\/4/s);
  await snap("coverage");

  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto(url);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(problems).toEqual([]);
  expect(requests.filter((each) => !each.startsWith(url))).toEqual([]);
});
