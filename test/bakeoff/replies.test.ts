import { afterEach, expect, test, vi } from "vitest";
import { chooseReplies, openRoute } from "../../src/bakeoff/route-files.js";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["a vendor with no key", {}, "MODELRIG_TEST_KEY"],
  ["a platform that signs in by role", { profile: "bedrock", region: "eu-west-1" }, undefined],
  ["a gateway whose key is in a header", { headers: { Authorization: "Bearer dummy" } }, undefined],
])("the recording stands in only where no call could be made: %s", (_, settings, missingKey) => {
  vi.stubEnv("MODELRIG_TEST_KEY", "");
  const { route } = openRoute("fixtures/routes/earnings.brief.yaml", undefined);
  const [provider] = route.candidates[0].id.split("/");
  const config = { base_url: "https://models.invalid/v1", api_key_env: "MODELRIG_TEST_KEY", ...settings };
  const replies = chooseReplies(route, { [provider]: config }, {});
  expect([replies.missingKey, replies.replay !== undefined]).toEqual([missingKey, missingKey !== undefined]);
});
