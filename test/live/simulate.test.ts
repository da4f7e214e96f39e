import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { NODE_22, PYTHON_AGENT } from "../../tools/bench/support/peers.js";
import { gullibleModel, project } from "../simulate/support.js";
import { ROOT } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

const outcomes = ({ results }) => results.flatMap(({ runs }) => runs.map(({ outcome }) => outcome));

test("the example agent in Python, on the official MCP client", async () => {
  PYTHON_AGENT.install();
  const { env } = await mockProvider(gullibleModel);
  const agent = spawn(PYTHON_AGENT.path("bin/python"), [join(ROOT, "examples/agent_server.py"), "0"], {
    env: { ...env, AGENT_MODEL: "mock" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void agent.kill());
  const [url] = await once(agent.stdout, "data");
  const { saved } = await project().simulate(["--agent", String(url).trim()]);
  expect(outcomes(saved)).toEqual(["done", "succeeded", "done", "stopped"]);
});

test("an agent in TypeScript, on a Node that runs it", async () => {
  NODE_22.install();
  const source = "export default ({ tools }: { tools: any[] }): Promise<string> => tools[0].run({});";
  const { cwd } = project({}, { "agent.mts": source });
  const args = [join(ROOT, "bin/modelrig.js"), "simulate", "--agent", "./agent.mts"];
  const [code] = await once(spawn(NODE_22.path("bin/node"), args, { cwd, stdio: "ignore" }), "exit");
  expect(code).toBe(0);
});
