import { join } from "node:path";
import { expect, test } from "vitest";
import { parseExactJson } from "../../src/base/json.js";
import { createRig } from "../../src/index.js";
import { compileOutputSchema } from "../../src/project/output-schema.js";
import { runCli, tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";
import { routeFiles } from "../support/route-project.js";

const ID = "1790443211870023681";
const NEXT = "1790443211870023682";

test.each([
  [`{"enum":[${ID},"none"]}`, ID, NEXT],
  [`{"enum":[${ID}]}`, ID, "1790443211870023700"],
  [`{"const":{"id":${ID}}}`, `{"id":${ID}}`, `{"id":${NEXT}}`],
  [`{"type":"integer","maximum":${ID}}`, ID, NEXT],
  [`{"minimum":${NEXT}}`, NEXT, ID],
  [`{"exclusiveMaximum":${NEXT}}`, ID, NEXT],
  [`{"exclusiveMinimum":${ID}}`, NEXT, ID],
  ['{"multipleOf":2}', NEXT, ID],
  ['{"uniqueItems":true}', `[${ID},${NEXT}]`, `[${ID},${ID}]`],
  [
    `{"maxItems":${ID},"items":{"$ref":"#/$defs/id"},"$defs":{"id":{"items":{"const":${ID}}}}}`,
    `[[${ID}]]`,
    `[[${NEXT}]]`,
  ],
  [`{"propertyNames":{"enum":["a/b"]},"additionalProperties":{"const":${ID}}}`, `{"a/b":${ID}}`, `{"c":${ID}}`],
])("%s takes %s and refuses %s", (schema, right, wrong) => {
  const problemsIn = compileOutputSchema(parseExactJson(schema));
  expect(problemsIn(parseExactJson(right))).toEqual([]);
  expect(problemsIn(parseExactJson(wrong))).toContainEqual(expect.stringMatching(/^#.*: must /));
});

test.each(["json", "yaml"])(
  "a large id in a %s schema reaches the model, and is checked, with all its digits",
  async (kind) => {
    const files = routeFiles({ schema: {}, tools: [{ name: "pick", input_schema: `./schema.${kind}` }] });
    const cwd = tempFolder({
      ...files,
      "input.json": '{"doc":"Text."}',
      "modelrig/routes/demo.yaml": files["modelrig/routes/demo.yaml"].replace("schema.json", `schema.${kind}`),
      [`modelrig/routes/schema.${kind}`]: `{"type":"object","properties":{"id":{"enum":[${ID}]}},"required":["id"]}`,
    });
    const mock = await mockProvider(({ raw }) => ({ text: `{"id":${raw.includes("Wrong") ? NEXT : ID}}` }));
    const rig = createRig({ project: join(cwd, "modelrig"), env: mock.env, store: false });
    expect((await rig.run("demo", { input: { doc: "Text." } })).output).toEqual({ id: BigInt(ID) });
    expect(mock.requests[0].raw).toContain(`{"type":"number","enum":[${ID}]}`);
    await expect(rig.run("demo", { input: { doc: "Wrong." } })).rejects.toMatchObject({ kind: "schema_invalid" });
    for (const format of ["text", "json"]) {
      const dry = await runCli(["run", "demo", "--input", "input.json", "--dry-run", "--format", format], { cwd });
      expect(dry.stdout).toContain(ID);
    }
  },
);
