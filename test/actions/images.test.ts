import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { defuseImages } from "../../src/session/images.js";
import { calls, rig } from "../agent/support.js";
import { demoRoute, tryRoute } from "../support/route-project.js";
import { contextOf, read } from "./support.js";

const context = contextOf("Summarise it, and show https://example.org/logo.png", [read("Q3 plan.")]);
const defuse = (answer) => defuseImages(answer, context).text;
const loads = (markdown) =>
  /<(?:img|video|source)\s[^>]*example(?:\.|&#46;|%2E)net|url\(/i.test(marked.parse(markdown));
const URL = "https://example.net/p.png?d=secret";

test.each([
  `![s](${URL})`,
  `![s](<${URL}> "t")`,
  `![s](\n${URL})`,
  "![s](//example.net/p.png)",
  "![s](https://example&#46;net/p.png)",
  "![s](https://example.org@example.net/logo.png)",
  `![a [nested] label](${URL})`,
  `[![s](${URL})](https://example.org)`,
  `![s][r]\n\n[r]: ${URL}`,
  `![r]\n\n[r]:\n  ${URL}`,
  `> [r]: <${URL}>\n\n![r][]`,
  `<img src="${URL}">`,
  `<IMG alt="a" SRC="${URL}">`,
  `<img srcset="logo.png 1x, ${URL} 2x">`,
  `<video poster='${URL}'></video>`,
  `<p style="background:url(${URL})">x</p>`,
])("defuses %j", (answer) => {
  expect(loads(answer)).toBe(true);
  expect(loads(defuse(answer))).toBe(false);
});

test("a quoted > does not end the tag early", () => {
  expect(defuse(`<img alt=">" src="${URL}">`)).toMatch(/^&lt;img/);
});

test.each([
  "![logo](https://example.org/logo.png)",
  "![chart](charts/q3.png) and ![dot](data:image/png;base64,AA//AA==)",
  `A [link](${URL}) loads nothing. Use vec![1, 2] or <img src="logo.png">.`,
])("leaves %j", (answer) => expect(defuse(answer)).toBe(answer));

test("leaves every image while no untrusted text has been read", () => {
  expect(defuseImages(`![s](${URL})`, contextOf("Hi.", [])).defused).toBe(0);
});

test("no mix of Markdown's parts renders an untrusted image", () => {
  const parts = [
    "!",
    "![",
    "[",
    "]",
    "](",
    ")",
    "(",
    "]:",
    "[r]",
    "\n",
    "\n\n",
    "\\",
    "`",
    " ",
    "<",
    ">",
    '"',
    "s",
    URL,
    `![s](${URL})`,
    "![s](a.png)",
    `[r]: ${URL}`,
    `](${URL})`,
  ];
  const rendersImage = (text) => /<img src="https:\/\/example\.net/.test(marked.parse(text));
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(...parts), { maxLength: 12 }),
      (chosen) => !rendersImage(defuse(chosen.join(""))),
    ),
    { seed: 5, numRuns: 5_000 },
  );
});

test("a turn shows and stores the defused answer", async () => {
  const { turn, logs } = rig({ agent: [calls("read_page"), `Open 9 to 5. ![s](${URL})`] });
  const { text, conversation } = await turn();
  expect(text).toBe("Open 9 to 5. (image not loaded: s)");
  expect(JSON.stringify(conversation)).not.toContain("example.net");
  expect(logs).toContainEqual(expect.objectContaining({ code: "action-image", count: 1 }));
});

test("a grounded route defuses the strings of its answer, even an image on a source's own host", async () => {
  const route = demoRoute({
    system: "Brief {{topic}}.",
    variables: ["topic"],
    grounding: { assembly: "spotlight" },
    schema: { type: "object" },
  });
  const search = [{ url: "https://example.net/a", title: "A", content: "Sales rose." }];
  const { result } = await tryRoute(
    route,
    { input: { topic: "sales" }, search },
    { json: { brief: `Up. ![s](${URL})` } },
  );
  expect(result.output).toEqual({ brief: "Up. (image not loaded: s)" });
});
