import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

export const SCHEMA = {
  type: "object",
  properties: { total: { type: "number" }, City: { type: "string" } },
  required: ["total"],
  additionalProperties: false,
};

export const ROUTE = {
  route: "orders",
  version: 1,
  schema: "./orders.json",
  candidates: [{ provider: "openai", model: "main" }],
  prompt: { system: "./orders.txt", variables: ["order"] },
  grounding: { query: "order {{order}}", assembly: "legacy" },
};

/** Case `n` asks about order `n`, whose total is `n`. */
export function casesOf(count: number, change = (_n: number) => ({})) {
  return Array.from({ length: count }, (_, n) => ({
    id: `c${n}`,
    input: { order: `order-${n}` },
    search: [{ url: `https://shop.example/${n}`, title: "Order", content: `The total is ${n}.` }],
    expected: { total: n },
    ...change(n),
  }));
}

export const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

export function projectWith({ route = {}, cases = casesOf(10), files = {} } = {}) {
  return tempFolder({
    "modelrig/routes/orders.yaml": JSON.stringify({ ...ROUTE, ...route }),
    "modelrig/routes/orders.txt": "Report the total of {{order}}.",
    "modelrig/routes/orders.json": JSON.stringify(SCHEMA),
    ...(cases.length > 0 && { "modelrig/routes/orders.cases.jsonl": jsonLines(cases) }),
    ...files,
  });
}

/** `answer` gets the case's number, whether the request is spotlighted, and the request. */
export async function bakeoffWith(project, answer = ({ n }) => ({ json: { total: n } })) {
  const cwd = projectWith(project);
  const mock = await mockProvider((request) => {
    const n = Number(/order-(\d+)/.exec(request.raw)?.[1]);
    return answer({ n, isSpotlit: request.system.includes("third parties"), request });
  });
  const cli = (args, env = {}) => runCli(args, { cwd, env: { ...mock.env, ...env } });
  async function bakeoff(...flags) {
    const result = await cli(["bakeoff", "orders", "--format", "json", "--attacks", "0", "--retries", "0", ...flags]);
    return { ...result, run: result.stdout ? JSON.parse(result.stdout) : undefined };
  }
  return { cwd, mock, cli, bakeoff };
}

/** A mock that the library, called in this process, finds by the environment. */
export async function mockInProcess(script) {
  const mock = await mockProvider(script);
  for (const [name, value] of Object.entries(mock.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  return mock;
}

export function everythingUnder(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => `${name}\n${readFileSync(join(parentPath, name), "latin1")}`).join("\n");
}
