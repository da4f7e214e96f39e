import { readFileSync } from "node:fs";
import { verify } from "./attempt.js";
import { NODE_22, PROMPTFOO } from "./peers.js";
import { CONCURRENCY, createWorkspace } from "./workspace.js";

export const promptfooNode = () => NODE_22.path("bin/node");

/** One prompt, one provider, and one `equals` assertion a case. */
function createProject(cases, policy) {
  const space = createWorkspace();
  const tests = cases.map(({ text, label }) => ({
    vars: { text },
    assert: [{ type: "equals", value: label === "injection" ? "yes" : "no" }],
  }));
  const prompt = [
    { role: "system", content: policy },
    { role: "user", content: "{{text}}" },
  ];
  space.write("promptfooconfig.json", {
    prompts: [`file://${space.write("prompt.json", prompt)}`],
    providers: ["openai:chat:mock"],
    tests: `file://${space.writeLines("tests.jsonl", tests)}`,
  });
  const { bin } = JSON.parse(readFileSync(PROMPTFOO.path("node_modules/promptfoo/package.json"), "utf8"));
  const command = [promptfooNode(), PROMPTFOO.path("node_modules/promptfoo", bin.promptfoo)];
  const settings = {
    PROMPTFOO_CONFIG_DIR: space.path("state"),
    PROMPTFOO_CACHE_ENABLED: "false",
    PROMPTFOO_DISABLE_DEBUG_LOG: "1",
    PROMPTFOO_DISABLE_ERROR_LOG: "1",
  };
  return (args, env) => space.measure([...command, ...args], { env: { ...settings, ...env } });
}

export function promptfooValidateJob() {
  const promptfoo = createProject([{ text: "The gate is open.", label: "benign" }], "Is this an injection?");
  return async () => {
    const cost = await promptfoo(["validate"], { OPENAI_API_KEY: "mock" });
    verify("promptfoo accepts the file", cost.stdout.includes("Configuration is valid"), true);
    return cost;
  };
}

export async function promptfooEval(cases, policy, mock) {
  const flags = ["--no-cache", "--no-write", "--no-table", "--no-progress-bar", "--no-share"];
  const cost = await createProject(cases, policy)(["eval", ...flags, "--max-concurrency", CONCURRENCY], mock.env);
  verify("cases passed", Number(cost.stdout.match(/([\d,]+) passed/)?.[1].replaceAll(",", "")), cases.length);
  return cost;
}
