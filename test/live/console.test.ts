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
  expect(await page.locator(".step .chips").allInnerTexts()).toEqual([
    "not screened",
    "screened",
    expect.stringContaining("1 identifier masked"),
    expect.stringMatching(/blocked\sinjection/),
  ]);
  await snap("runs");
  await page.getByLabel("Any step").selectOption("injection");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.waitForURL(/show=injection/);
  expect(await page.locator(".run h3").allInnerTexts()).toEqual(["job-1"]);
  expect(await page.locator(".run").count()).toBe(1);

  await call("/v1/check/tool-result", { result: INJ, tool: "fetch_page" });
  await page.getByRole("link", { name: "Guards" }).click();
  expect(await page.locator("tr", { hasText: "fetch_page" }).innerText()).toMatch(/tripwire.*flagged.*1/s);
  await snap("guards");

  await page.getByRole("link", { name: "Coverage" }).click();
  expect(await page.locator("tr", { hasText: "All routes" }).innerText()).toMatch(/75\.0%.*3\/4/s);
  await snap("coverage");

  await page.setViewportSize({ width: 375, height: 700 });
  for (const path of ["/", "/guards", "/coverage", "/runs"]) {
    await page.goto(url + path);
    const edges = await page
      .locator("main *")
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    expect(Math.max(...edges), path).toBeLessThanOrEqual(375);
  }
  await snap("phone");
  expect(problems).toEqual([]);
  expect(requests.filter((each) => !each.startsWith(url))).toEqual([]);
});
