import { RULE_IDS } from "../../src/detect/patterns/rules/pack.js";
import { type Files, routeText, withKeys } from "../project/project.js";

/** For each code: files that give it and nothing else, the text that it points at, and the files once mended. */
type Example = [code: string, failing: Files, pointsAt: string | undefined, corrected: Files];

const key = (name: string, value: string | undefined) => withKeys({ [name]: value });
const template = (text: string) => ({ "routes/brief.txt": text });
const schema = (value: unknown) => ({ "routes/brief.json": JSON.stringify(value, null, 2) });
const rig = (text: string) => ({ "rig.yaml": text });
const variables = (list: string) => key("prompt", `{ system: ./brief.txt, variables: [${list}] }`);
const screen = (rest: string) => key("screen", `{ mode: enforce, ${rest} }`);

const PHI = {
  classification: "phi",
  candidates: "[{ provider: ollama, model: m, zero_retention: true }]",
  require: "[zero_retention]",
  mask: "{ mode: mask }",
  screen: "{ mode: enforce, detectors: [safe-harbor@v1] }",
};
const phi = (changes = {}) => withKeys({ ...PHI, ...changes });
const SIDECAR = "sidecar: { digest: abc, endpoint: 'http://localhost:9/scan' }";
const [RULE = ""] = RULE_IDS;

export const EXAMPLES: Example[] = [
  [
    "file/syntax",
    key("grounding", "{ query: {{topic}} }"),
    "{topic}",
    key("grounding", "{ query: '{{topic}}', assembly: spotlight }"),
  ],
  ["file/syntax", { "routes/brief.yaml": `${routeText()}version: 2\n` }, "version", key("version", "2")],
  [
    "file/syntax",
    { "routes/brief.yaml": `${routeText()}---\nmask: { mode: mask }\n` },
    "---",
    { "routes/brief.yaml": `---\n${routeText()}---\n` },
  ],
  ["file/syntax", { "routes/brief.json": '{\n  // note\n  "type": "object"\n}' }, "/", {}],
  ["file/aliases", key("tools", "&loop [*loop]"), "*loop", withKeys({ description: "&name brief2", $schema: "*name" })],
  ["file/too-deep", key("tools", "[".repeat(200)), undefined, key("tools", "[]")],
  ["file/too-large", template("x".repeat(5 * 1024 * 1024)), undefined, {}],
  [
    "file/not-utf8",
    { "routes/brief.txt": Buffer.from("caf\u00e9 {{topic}}", "latin1") },
    undefined,
    template("café {{topic}}"),
  ],

  ["route/unknown-key", screen("thresold: 0.5"), "thresold", screen("threshold: 0.5")],
  ["route/missing-key", key("candidates", undefined), "route", {}],
  ["route/invalid-value", screen("threshold: 80"), "80", screen("threshold: 0.8")],
  ["route/missing-file", { "routes/brief.txt": undefined }, "./brief.txt", {}],
  [
    "route/unknown-provider",
    key("candidates", "[{ provider: lab, model: m }]"),
    "lab",
    {
      ...key("candidates", "[{ provider: lab, model: m }]"),
      ...rig("providers: { lab: { base_url: 'http://localhost:9/v1' } }"),
    },
  ],
  [
    "route/duplicate-name",
    { "routes/copy.yaml": routeText() },
    "brief",
    { "routes/copy.yaml": routeText({ route: "copy" }) },
  ],
  [
    "route/duplicate-candidate",
    key("candidates", "[{ provider: ollama, model: a }, { provider: ollama, model: a }]"),
    "a",
    key("candidates", "[{ provider: ollama, model: a }, { provider: ollama, model: b }]"),
  ],
  ["route/duplicate-tool", key("tools", "[{ name: find }, { name: find }]"), "find", key("tools", "[{ name: find }]")],
  [
    "route/tool-schema",
    key("tools", "[{ name: f, input_schema: { type: string } }]"),
    "{ type: string }",
    key("tools", "[{ name: f, input_schema: ./brief.json }]"),
  ],
  ["route/no-effect", key("prefer", "[cost]"), "prefer", {}],
  ["route/no-eligible-candidate", key("require", "[zero_retention]"), "zero_retention", phi()],
  ["route/capture-ignored", phi({ capture: "true" }), "true", key("capture", "true")],

  ["prompt/empty", template("\n"), "./brief.txt", {}],
  ["prompt/undeclared-variable", template("About\n{{topik}}"), "{{topik}}", template("About\n{{ topic }}")],
  [
    "prompt/undeclared-variable",
    key("grounding", "{ query: '{{year}}', assembly: spotlight }"),
    "'{{year}}'",
    key("grounding", "{ query: '{{topic}}', assembly: spotlight }"),
  ],
  ["prompt/duplicate-variable", variables("topic, topic"), "topic", {}],
  [
    "prompt/loosened-tier",
    variables("{ name: topic, x-trust: trusted }"),
    "trusted",
    variables("{ name: topic, x-trust: untrusted }"),
  ],
  [
    "prompt/bad-block",
    template("{{#if topic}}x{{/if}}"),
    "{{#if topic}}",
    template("{{#if capability.json_mode}}{{topic}}{{/if}}"),
  ],
  [
    "prompt/unknown-capability",
    template("{{#if capability.json}}x{{/if}}"),
    "{{#if capability.json}}",
    template("{{#unless capability.json_mode}}{{topic}}{{/unless}}"),
  ],
  ["prompt/unused-variable", variables("topic, year"), "year", {}],
  [
    "prompt/third-party-variable",
    { ...variables("scrapedPage"), ...template("{{scrapedPage}}") },
    "scrapedPage",
    {
      ...variables("{ name: scrapedPage, x-trust: untrusted }, page_count, { name: notes, x-trust: semi }"),
      ...template("{{scrapedPage}} {{page_count}} {{notes}}"),
    },
  ],

  [
    "schema/invalid",
    schema({ properties: { a: { type: "strng" } } }),
    '"strng"',
    schema({ properties: { a: { type: "string" } } }),
  ],
  ["schema/invalid", schema({ pattern: "(" }), '"("', schema({ pattern: "\\(" })],
  [
    "schema/unknown-dialect",
    schema({ $schema: "http://json-schema.org/draft-04/schema#" }),
    '"http://json-schema.org/draft-04/schema#"',
    schema({ $schema: "http://json-schema.org/draft-07/schema#", items: [{}] }),
  ],
  [
    "schema/unresolved-ref",
    schema({ items: { $ref: "#/$defs/row" } }),
    '"#/$defs/row"',
    schema({ items: { $ref: "#/$defs/row" }, $defs: { row: {} } }),
  ],
  ["schema/ignored-keyword", schema({ requierd: ["a"] }), '"requierd"', schema({ required: ["a"], "x-type": 1 })],

  ["screen/unknown-detector", screen("detectors: [safe-harbor]"), "safe-harbor", screen("detectors: [safe-harbor@v1]")],
  ["screen/unknown-action", screen("on: { untrusted: drop }"), "drop", screen("on: { untrusted: withhold }")],
  [
    "screen/loosened-tier",
    screen("sources: { search: semi }"),
    "semi",
    screen("sources: { search: untrusted, variable: untrusted }"),
  ],
  ["screen/unknown-rule", screen("except: [no-such-rule]"), "no-such-rule", screen(`except: [${RULE}]`)],
  [
    "screen/unknown-sidecar",
    screen("detectors: ['sidecar:abc']"),
    "'sidecar:abc'",
    screen(`detectors: ['sidecar:abc'], ${SIDECAR}`),
  ],
  [
    "screen/bad-endpoint",
    screen("sidecar: { digest: abc, endpoint: deid.internal }"),
    "deid.internal",
    screen(SIDECAR),
  ],
  [
    "screen/canary-ignored",
    key("screen", "{ mode: detect, output: { canary: true } }"),
    "true",
    screen("output: { canary: true }"),
  ],
  ["screen/off", key("screen", "{ threshold: 0.5 }"), "screen", key("screen", "{ mode: off, threshold: 0.5 }")],
  [
    "screen/classifier-missing",
    screen("detectors: ['classifier:defender@int8']"),
    "'classifier:defender@int8'",
    screen("detectors: ['classifier:builtin@v1']"),
  ],

  ["phi/unmasked", phi({ mask: "{ mode: detect }" }), "detect", phi({ mask: "{ mode: redact }" })],
  [
    "phi/retained",
    phi({ require: undefined }),
    "phi",
    phi({ require: undefined, screen: `{ mode: detect, detectors: [safe-harbor@v1], ${SIDECAR} }` }),
  ],
  [
    "phi/retained",
    phi({ require: undefined, screen: `{ mode: off, detectors: [safe-harbor@v1], ${SIDECAR} }` }),
    "phi",
    phi(),
  ],
  ["phi/partly-masked", phi({ mask: "{ detectors: [scrub@v1] }" }), "[scrub@v1]", phi()],
  ["phi/unclassified", { ...phi({ classification: undefined }), "rig.yaml": "classification: phi" }, "brief", phi()],
  ["pii/unmasked", phi({ classification: "pii", mask: "{ mode: detect }" }), "detect", phi({ classification: "pii" })],
  [
    "mask/unknown-detector",
    key("mask", "{ detectors: [patterns@v1] }"),
    "patterns@v1",
    key("mask", "{ detectors: [phi@v1] }"),
  ],
  ["mask/restore-ignored", key("mask", "{ mode: block, restore: true }"), "true", key("mask", "{ restore: true }")],

  [
    "grounding/legacy",
    key("grounding", "{ query: news }"),
    "{ query: news }",
    key("grounding", "{ query: news, assembly: spotlight }"),
  ],
  ["proof/unreadable", { "routes/brief.yaml.proof.json": "<<<<<<< HEAD" }, undefined, {}],

  ["rig/unknown-key", rig("tripwire: { enable: false }"), "enable", rig("tripwire: { enabled: false }")],
  ["rig/missing-key", rig("search: {}"), "search", rig("search: { provider: brave }")],
  [
    "rig/invalid-value",
    rig("moderator: claude-haiku-5-5"),
    "claude-haiku-5-5",
    rig("moderator: anthropic/claude-haiku-5-5"),
  ],
  ["rig/unknown-provider", rig("moderator: antropic/m"), "antropic/m", rig("# nothing set\n")],
  [
    "rig/unknown-rule",
    rig("tripwire: { except: [no-such-rule] }"),
    "no-such-rule",
    rig(`tripwire: { except: [${RULE}] }`),
  ],
  [
    "rig/unknown-detector",
    rig("mask: { detectors: [patterns@v1] }"),
    "patterns@v1",
    rig("mask: { detectors: [scrub@v1] }"),
  ],
  [
    "rig/missing-module",
    rig("moderator: ./guard.mjs"),
    "./guard.mjs",
    { ...rig("moderator: ./guard.mjs"), "guard.mjs": "throw new Error();" },
  ],
  ["rig/bad-provider", rig("providers: { opnai: {} }"), "opnai", rig("providers: { openai: {} }")],
  [
    "rig/bad-url",
    rig("providers: { lab: { base_url: 'localhost:9' } }"),
    "'localhost:9'",
    rig("providers: { lab: { base_url: 'http://localhost:9' } }"),
  ],
  [
    "rig/bad-server",
    rig("mcp_servers: { files: { args: [x] } }"),
    "files",
    rig("mcp_servers: { files: { command: node, args: [x] } }"),
  ],
];
