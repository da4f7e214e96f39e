import { CLASSIFICATIONS } from "../base/rig-config.js";
import { PROFILE_NAMES } from "../models/providers.js";
import {
  choice,
  DRAFT_07,
  flag,
  keys,
  listOf,
  mapOf,
  maskDetectors,
  matching,
  milliseconds,
  text,
  wholeNumber,
} from "./schema-parts.js";

const model = matching("Write `provider/model`, or `builtin`.", "^(?:builtin|[^\\s/]+/\\S+)$");
const keyVariable = matching(
  "The name of the environment variable that holds the key, such as `MY_API_KEY`. Never the key itself.",
  "^[A-Za-z_][A-Za-z0-9_]*$",
);
const anyText = (description: string) => ({ description, type: "string" });
const price = { description: "US dollars for a million tokens.", type: "number", minimum: 0 };

const guard = {
  enabled: flag("Default: true."),
  wait_ms: milliseconds("Milliseconds that a caller waits for stage 1.", 0),
  timeout_ms: milliseconds("Milliseconds allowed for each model call."),
  except: listOf("A list of pattern rules that `builtin` skips.", text("A pattern rule's id.")),
  mode: choice("`detect` judges and logs, and stops nothing. Default: `enforce`.", ["detect", "enforce"]),
  threshold: {
    description: "The score that flags: above 0, and at most 1.",
    type: "number",
    exclusiveMinimum: 0,
    maximum: 1,
  },
  policy: text("Your words on what is normal here. They are added to a moderator model's prompt."),
  allow: listOf(
    "A list of passages that a person cleared.",
    matching(
      "An entry as `modelrig review` writes it: a length, a colon and a digest.",
      "^[1-9]\\d{0,7}:[\\da-f]{32}$",
    ),
  ),
  keep: flag("Keeps stopped text, masked, for `modelrig review`. Default: false."),
};

const PATTERN_TYPES = ["string", "number", "boolean"];

const actionRule = keys(
  "Write a rule as `{ tool: send_email, when: { to: '*@example.org' }, then: allow }`.",
  {
    tool: text("A tool's name. `*` stands for any text."),
    when: {
      minProperties: 1,
      ...mapOf("Patterns by argument, all of which must fit.", {
        description: "A pattern, in which `*` stands for any text, or a list of alternatives.",
        type: [...PATTERN_TYPES, "array"],
        items: { type: PATTERN_TYPES },
        minItems: 1,
      }),
    },
    // biome-ignore lint/suspicious/noThenProperty: it is the key that rig.yaml uses, and its value is no function.
    then: choice("What happens to a call that fits.", ["allow", "ask", "deny"]),
  },
  ["tool", "then"],
);

const provider = keys("An endpoint of your own, or changes to a known provider.", {
  base_url: text("The API's base URL, such as `http://localhost:8080/v1`."),
  api_key_env: keyVariable,
  profile: choice("The known provider or server whose dialect this endpoint speaks.", PROFILE_NAMES),
  headers: mapOf("More HTTP headers. A value may name an environment variable.", anyText("A value, in quotes.")),
  models: mapOf("The model that each deployment's name stands for.", text("A model's name at its vendor.")),
  api: choice("Which of OpenAI's APIs to call. Default: the one that the model needs.", ["chat", "responses"]),
  region: matching("A region of Bedrock or Vertex, such as `eu-west-1`.", "^[a-z0-9-]+$"),
  project: text("The id of a Google Cloud project, for Vertex."),
  api_version: text("A version of Azure's dated API, such as `2025-04-01-preview`."),
  untrusted_block: choice("How spotlighted text is delivered.", ["tool_result", "user_json"]),
  prices: mapOf(
    "Prices by model.",
    keys("Write `{ input: 1, output: 5 }`.", { input: price, output: price }, ["input", "output"]),
  ),
});

const mcpServer = keys("A server has a `command` to start or a `url` to reach.", {
  command: text("The program that runs the server."),
  args: listOf("A list of its arguments.", anyText("An argument, in quotes.")),
  env: mapOf("Its environment variables.", anyText("A value, in quotes.")),
  url: text("The server's URL."),
  headers: mapOf("HTTP headers for `url`.", anyText("A value, in quotes.")),
  trusted: flag("Lets this server's `openWorldHint: false` exempt a tool from the tripwire. Default: false."),
});

/** The shape of `RigConfig`. */
export const RIG_SCHEMA = {
  $schema: DRAFT_07,
  $id: "urn:modelrig:rig:v1",
  title: "modelrig project",
  ...keys("rig.yaml holds keys such as `moderator` and `providers`.", {
    $schema: text("For editors: where this schema is."),
    moderator: matching(
      "Write `builtin`, `provider/model`, `./guard.mjs`, a URL, `detector:ID` or `onnx:FOLDER`.",
      "^(?:builtin|[^\\s/]+/\\S+|(?:detector:|onnx:|[./]|[A-Za-z]:\\\\).+|[^\\s/]{1,200}\\.[cm]?js)$",
    ),
    tripwire: keys("The guard on tool results.", {
      ...guard,
      cascade: {
        description: "Write true, or the score from 0 to 0.8 under which `builtin` clears a result for the moderator.",
        type: ["boolean", "number"],
        minimum: 0,
        maximum: 0.8,
      },
    }),
    moderation: keys("The guard on users' messages.", {
      ...guard,
      scope: text("What the product is for. Requests outside it are off-platform."),
    }),
    actions: keys("The guard on tool calls.", {
      mode: choice("`detect` only records what would be held. Default: `enforce`.", ["off", "detect", "enforce"]),
      rules: listOf("A list of rules. The first that fits a call decides.", actionRule),
      ask_timeout_ms: milliseconds("Milliseconds that a person has to answer."),
    }),
    classification: choice(
      "`pii` and `phi` mask what goes to the agent's model and a remote moderator. With `phi`, every route must be classified.",
      CLASSIFICATIONS,
    ),
    mask: keys("Masking of the text that goes to a remote moderator.", { detectors: maskDetectors }, ["detectors"]),
    providers: mapOf("Providers by name.", provider),
    search: keys(
      "The search provider of grounded routes.",
      {
        provider: choice("The one search provider is `brave`.", ["brave"]),
        base_url: text("Another URL for its API."),
        api_key_env: keyVariable,
        max_results: wholeNumber("Results for each query, from 1 to 20.", 1, 20),
      },
      ["provider"],
    ),
    agent: keys("The agent that `modelrig agent` runs.", {
      id: text("Names the agent in events."),
      model,
      system: text("Its instructions."),
      max_steps: wholeNumber("The most model calls in one turn.", 1),
      files: text("The folder that `read_file` reads."),
      skills: text("The folder that `read_skill` reads."),
    }),
    mcp_servers: mapOf("MCP servers by name.", mcpServer),
    retention: keys("How long the store keeps things. Default: until you delete it.", {
      receipts_days: wholeNumber("Days to keep a call's receipt, with its capture.", 1),
      captures_days: wholeNumber("Days to keep a capture.", 1),
    }),
    events: keys("Where events go.", { webhook: text("The URL that takes each event as a POST.") }, ["webhook"]),
  }),
};
