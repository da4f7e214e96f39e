import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // The command-line tests run the built package, as users do.
    globalSetup: "test/support/build.ts",
    projects: [
      { test: { name: "unit", include: ["test/**/*.test.ts"], exclude: ["test/live/**"], testTimeout: 60_000 } },
      {
        test: {
          name: "live",
          include: ["test/live/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 900_000,
          hookTimeout: 1_800_000,
        },
      },
    ],
  },
});
