import { CLASSIFICATIONS, type Classification } from "../base/rig-config.js";
import {
  ACTIONS,
  type Action,
  DEFAULT_TIERS,
  MASK_MODES,
  type MaskMode,
  SCREEN_MODES,
  type ScreenMode,
  type Source,
  TIERS,
  type Tier,
} from "../base/screen-policy.js";
import { DETECTOR_IDS } from "../detect/catalog.js";
import { PROVIDER_NAMES } from "../models/providers.js";
import { RETRY_CLASSES, type RetryClass } from "./route.js";
import {
  choice,
  DRAFT_07,
  flag,
  keys,
  listOf,
  maskDetectors,
  matching,
  milliseconds,
  text,
  wholeNumber,
} from "./schema-parts.js";
import { VARIABLE_NAME } from "./template.js";

/** A route file once the values that failed `ROUTE_SCHEMA` are cleared, so anything may be absent. */
export interface RouteFile {
  route?: string;
  version?: number;
  schema?: SchemaReference | null;
  candidates?: ({ provider?: string; model?: string; zero_retention?: boolean } | undefined)[];
  require?: (string | undefined)[];
  prompt?: { system?: string; variables?: (string | { name?: string; "x-trust"?: Tier } | undefined)[] };
  policy?: {
    timeout_ms?: number;
    retries?: Partial<Record<RetryClass, number>>;
    sampling?: { max_output_tokens?: number; temperature?: number; top_p?: number };
  };
  grounding?: { query?: string; assembly?: "legacy" | "spotlight" };
  classification?: Classification;
  mask?: { mode?: MaskMode | "redact"; detectors?: (string | undefined)[]; restore?: boolean };
  screen?: {
    mode?: ScreenMode;
    sources?: Partial<Record<Source, Tier>>;
    detectors?: (string | undefined)[];
    except?: (string | undefined)[];
    on?: Partial<Record<Tier, Action>>;
    threshold?: number;
    output?: { canary?: boolean; strip_unicode_tags?: boolean };
    sidecar?: { digest?: string; endpoint?: string; timeout_ms?: number };
  };
  tools?: ({ name?: string; description?: string; input_schema?: SchemaReference } | undefined)[];
  capture?: boolean | "answers";
}

/** A path from the route file, or the schema itself. */
export type SchemaReference = string | Record<string, unknown>;

const NO_EFFECT = "Accepted from the public ModelRig format. It has no effect here.";

const variableName = matching(
  "A name starts with a letter and holds letters, digits, `_`, `.` or `-`.",
  `^${VARIABLE_NAME}$`,
);
const retryBudget = wholeNumber("Further attempts on one candidate, from 0 to 100.", 0, 100);

const action = {
  ...choice("What happens when an injection finding in this tier reaches the threshold.", ACTIONS),
  "x-problem": { code: "screen/unknown-action", why: "a finding must have a known effect before any request runs." },
};

const candidate = keys(
  "Write a candidate as `{ provider: anthropic, model: claude-haiku-5-5 }`.",
  {
    provider: { ...text("A known provider, or one declared in rig.yaml."), examples: [...PROVIDER_NAMES] },
    model: matching("The provider's id for the model, without spaces.", "^\\S+$"),
    zero_retention: flag("Your statement that this provider keeps no content for this model."),
  },
  ["provider", "model"],
);

const prompt = keys(
  "The system prompt and its variables.",
  {
    system: text("The path of the template file, from this file."),
    variables: listOf("Every `{{name}}` in the template and the grounding query.", {
      ...variableName,
      ...keys(
        `${variableName.description} For third-party content, write \`{ name: document, x-trust: untrusted }\`.`,
        { name: variableName, "x-trust": choice("`untrusted` moves the value out of the system prompt.", TIERS) },
        ["name"],
      ),
      type: ["string", "object"],
    }),
  },
  ["system"],
);

const policy = keys("Timeouts, retries and sampling.", {
  timeout_ms: milliseconds("Milliseconds allowed for each attempt. Default: 60000."),
  retries: keys("Retries by class of failure, such as `{ network: 2 }`. A class that isn't listed gets none.", {
    ...Object.fromEntries(RETRY_CLASSES.map((name) => [name, retryBudget])),
    cache_invalid: { description: NO_EFFECT },
  }),
  sampling: keys("Sampling settings.", {
    max_output_tokens: wholeNumber("The cap on the answer, in tokens. Default: 4096.", 1),
    temperature: { description: "From 0 to 2.", type: "number", minimum: 0, maximum: 2 },
    top_p: { description: "Above 0, up to 1.", type: "number", exclusiveMinimum: 0, maximum: 1 },
  }),
  tier: choice(NO_EFFECT, ["standard", "flex", "priority"]),
  json: choice(NO_EFFECT, ["native", "json_mode"]),
});

const screen = keys("Screening for injections and identifiers, such as `{ mode: enforce }`.", {
  mode: choice("`detect` records findings; `enforce` acts on them. Default: off.", SCREEN_MODES),
  sources: keys(
    "Tighter tiers for sources, such as `{ variable: untrusted }`.",
    Object.fromEntries(Object.entries(DEFAULT_TIERS).map(([name, tier]) => [name, choice(`Default: ${tier}.`, TIERS)])),
  ),
  detectors: listOf("A list of detectors and packs. `patterns@v1` always runs.", {
    ...text("A detector's or a pack's id."),
    examples: [...DETECTOR_IDS],
  }),
  except: listOf("A list of pattern rules to skip.", text("A pattern rule's id.")),
  on: keys("The action for each tier. Default: `{ untrusted: quarantine, semi: flag }`.", {
    untrusted: action,
    semi: action,
    trusted: action,
  }),
  threshold: {
    description: "The confidence, from 0 to 1, at which a finding is acted on. Default: 0.8.",
    type: "number",
    minimum: 0,
    maximum: 1,
  },
  output: keys("Checks of the model's answer.", {
    canary: flag("Plants a random word in the system prompt, and looks for it in the answer. Default: false."),
    strip_unicode_tags: flag("Removes invisible tag characters from the answer. Default: true."),
    citations: choice("Citations are always limited to the grounded sources.", ["allowlist"]),
  }),
  sidecar: keys(
    "Your own service that finds names and addresses.",
    {
      digest: matching("Names the sidecar's image in receipts: letters, digits and `_.:@/-`.", "^[\\w.:@/-]{1,200}$"),
      endpoint: text("The URL that takes the POST."),
      timeout_ms: milliseconds("Milliseconds allowed for each request. Default: 2000."),
    },
    ["digest", "endpoint"],
  ),
});

const tool = keys(
  "A tool has a `name`, a `description` and an `input_schema`.",
  {
    name: matching("Providers allow up to 64 letters, digits, `_` and `-`.", "^[A-Za-z0-9_-]{1,64}$"),
    description: text("Tells the model what the tool does."),
    input_schema: { description: "A JSON Schema for the arguments, or its path.", type: ["object", "string"] },
  },
  ["name"],
);

export const ROUTE_SCHEMA = {
  $schema: DRAFT_07,
  $id: "urn:modelrig:route:v1",
  title: "modelrig route",
  ...keys(
    "A route file holds `route`, `version`, `schema`, `candidates` and `prompt`.",
    {
      $schema: text("For editors: where this schema is."),
      route: matching(
        "The route's name: up to 128 letters, digits, `_`, `.` and `-`, such as `earnings.brief`.",
        "^[\\p{L}\\p{N}_][\\p{L}\\p{M}\\p{N}_.-]{0,127}$",
      ),
      version: wholeNumber("The route's own revision: a whole number from 1.", 1),
      description: text("A note for people."),
      schema: {
        description: "The path of the answer's JSON Schema, the schema itself, or `null` for free text.",
        type: ["string", "object", "null"],
        minLength: 1,
      },
      candidates: { ...listOf("A list of `{ provider, model }`, tried in order.", candidate), minItems: 1 },
      require: listOf(
        "A list of requirements, such as `[schema_conformant]`.",
        choice("A requirement.", ["schema_conformant", "zero_retention", "grounded", "trace_visible"]),
      ),
      prompt,
      policy,
      grounding: keys("Search results for the prompt.", {
        query: text("The search query, in quotes. It may hold `{{variables}}`."),
        assembly: choice("`spotlight` keeps results out of the system prompt. Default: legacy.", [
          "legacy",
          "spotlight",
        ]),
      }),
      classification: choice(
        "`pii` and `phi` mask with `phi@v1`. `phi` also requires zero retention or a sidecar.",
        CLASSIFICATIONS,
      ),
      mask: {
        minProperties: 1,
        ...keys("What happens to identifiers before they leave the process, such as `{ mode: mask }`.", {
          mode: choice("`redact` is another spelling of `mask`, the default.", [...MASK_MODES, "redact"]),
          detectors: maskDetectors,
          restore: flag("`true` puts the real values back into the answer and its tool calls. Default: false."),
        }),
      },
      screen,
      tools: listOf("A list of tools. Calls are returned, never executed.", tool),
      capture: {
        description:
          "`true` keeps inputs on this machine, for `bakeoff`, and `answers` the answers too. Default: false.",
        enum: [true, false, "answers"],
      },
      prefer: listOf(NO_EFFECT, choice(NO_EFFECT, ["cost", "latency"])),
      cache: { description: NO_EFFECT },
      repair: { description: NO_EFFECT },
      variants: { description: NO_EFFECT },
    },
    ["route", "version", "schema", "candidates", "prompt"],
  ),
};
