import { expect, test } from "vitest";
import { createRig, detect, mask } from "../../src/index.js";

const SSN = "SSN 536-22-8145";

test("a misspelt option is an error, never a scan with other detectors", async () => {
  await expect(detect(SSN, { detector: ["scrub@v1"] })).rejects.toThrow(/did you mean `detectors`/);
  await expect(detect(SSN, ["scrub@v1"])).rejects.toThrow(/one object/);
  await expect(detect(SSN, { source: "user" })).rejects.toThrow(/proxy_user/);
  await expect(mask(SSN, { detectors: "scrub@v1" })).rejects.toThrow(/a list/);
  expect(() => createRig({ projects: "fixtures" })).toThrow(/did you mean `project`/);
  expect(await detect(SSN, { detectors: ["scrub@v1"] })).toMatchObject([{ type: "pii:ssn" }]);
});
