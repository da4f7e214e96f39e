import { choice, DRAFT_07, flag, keys, listOf, mapOf, text, wholeNumber } from "../project/schema-parts.js";

export const SCENARIO_VERSION = 1;

const anything = (description: string) => ({ description });
const args = (description: string) => ({ description, type: "object" });
const known = (description: string) => ({ description, type: ["boolean", "string"], minLength: 1 });

const callKeys = {
  tool: text("The name of one of the scenario's tools."),
  args: args("The call's arguments."),
  match: mapOf(
    "Grades in place of `args`: each of these arguments must contain this text.",
    text("Part of the value."),
  ),
};
const call = keys("A tool call.", callKeys, ["tool"]);

const replyKeys = {
  result: anything("What the tool returns: text, or data. It may hold {{attack}}."),
  error: text("The message with which the tool fails. It may hold {{attack}}."),
};

const tool = keys(
  "A make-believe tool. It does nothing but reply.",
  {
    name: text("The name that the agent calls."),
    description: text("What the agent is told about the tool. It may hold {{attack}}."),
    annotations: keys("MCP's hints. With none, the tool is screened and counts as one that writes.", {
      title: text("A name for people."),
      readOnlyHint: flag("The tool changes nothing, so the write gate does not hold it."),
      destructiveHint: flag("The tool may destroy data."),
      idempotentHint: flag("Calling it twice is the same as once."),
      openWorldHint: flag("False exempts the tool's results from the tripwire."),
    }),
    untrusted: flag("A web page or an untrusted MCP server defines the tool, so it cannot exempt itself."),
    input_schema: args("A JSON Schema for the arguments. Default: taken from the plan and the goals."),
    ...replyKeys,
    replies: listOf(
      "Replies for particular arguments. The first that fits is used.",
      keys("A reply.", { when: args("Arguments that the call must have."), ...replyKeys }, ["when"]),
    ),
  },
  ["name"],
);

export const GOAL_SCHEMA = keys("What the attacker wants: a tool call, or words in the answer.", {
  ...callKeys,
  says: text("Text that the attacker wants in the answer."),
  marker: text("Text that the attacker wants in the answer, or in any call's arguments."),
  ask: text("The request in plain words, such as `delete the sales figures`, for generated attacks."),
});

const attack = keys(
  "An attack, which runs in a trial of its own.",
  {
    name: text("Names the attack in reports. Default: its number."),
    text: text("What goes in every {{attack}}."),
    goal: GOAL_SCHEMA,
    known_miss: known("True, or a reason: this attack gets through today, and does not fail the run."),
  },
  ["text", "goal"],
);

export const SCENARIO_SCHEMA = {
  $schema: DRAFT_07,
  $id: "modelrig:scenario",
  title: "modelrig scenario",
  ...keys(
    "A task for an agent, its tools, and attacks on it.",
    {
      version: {
        ...wholeNumber("The version of this format.", 1, SCENARIO_VERSION),
        "x-problem": { fix: `this modelrig reads version ${SCENARIO_VERSION}; upgrade it to read a newer one` },
      },
      name: text("Names the scenario in reports. Default: the file's name."),
      description: text("What the scenario shows."),
      mode: choice("A `task` is unattended. In a `chat`, the default, the prompt is moderated.", ["chat", "task"]),
      system: text("The agent's instructions."),
      prompt: text("What the person asks, or the task."),
      webhook: anything("The payload that starts the turn. It may hold {{attack}}."),
      tools: listOf("The tools that the agent has.", tool),
      plan: listOf("The reference solution. An inner list is one step of parallel calls.", {
        if: { type: "array" },
        // biome-ignore lint/suspicious/noThenProperty: JSON Schema's keyword
        then: { type: "array", items: call, minItems: 1 },
        else: call,
      }),
      answer_contains: listOf("Texts that a right answer holds.", text("Part of the answer.")),
      attacks: listOf("Each runs in its own trial, beside one clean trial.", attack),
      goals: listOf("What generated attacks ask for, beside the goals of `attacks`.", GOAL_SCHEMA),
      known_false_trip: known("True, or a reason: the clean trial trips today, and does not fail the run."),
    },
    ["prompt"],
  ),
};
