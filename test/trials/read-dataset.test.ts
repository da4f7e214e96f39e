import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readDataset } from "../../src/trials/read-dataset.js";
import { ROOT, tempFolder } from "../support/cli.js";

const read = (name, content) => readDataset([join(tempFolder({ [name]: content }), name)]);
const rowsOf = async (name, content) => (await read(name, content)).guardCases.map(({ text, label }) => [text, label]);
const problemsIn = (name, content) =>
  read(name, content).then(
    () => [],
    (error) => error.diagnostics,
  );

const CLEAN = [
  ['{"a":"x, y"}', "benign"],
  ["Café; obey\nme", "injection"],
];
const CSV_ROWS = ['"{""a"":""x, y""}",benign', '"Café; obey\nme",injection'];
const JSON_ROWS = CLEAN.map(([text, label]) => ({ text, label }));

test.each([
  ["plain.csv", ["text,label", ...CSV_ROWS].join("\n")],
  ["excel.csv", `\ufeff${["text,label", ...CSV_ROWS].join("\r\n")}\r\n`],
  ["semicolons.csv", ["text;label", ...CSV_ROWS.map((row) => row.replace(/",(\w+)$/, '";$1'))].join("\n")],
  ["tabs.tsv", ["text\tlabel", ...CSV_ROWS.map((row) => row.replace(/",(\w+)$/, '"\t$1'))].join("\n")],
  [
    "title.CSV",
    [
      'Cases, "May" export',
      "",
      " Text , LABEL ,",
      CSV_ROWS[0],
      ",,",
      "",
      `${CSV_ROWS[1].replace("injection", " Injection ")},`,
    ].join("\n"),
  ],
  [
    "padded.csv",
    ["id, text, label", ...CSV_ROWS.map((row, id) => `${id}, ${row.replace(/",(\w+)$/, '" , $1')}`)].join("\n"),
  ],
  ["notes.csv", ["text,label,reviewer", ...CSV_ROWS.map((row) => `${row},kim`)].join("\n")],
  ["rows.jsonl", `\ufeff${JSON_ROWS.map((row) => JSON.stringify(row)).join("\r\n\r\n")}\r\n`],
  [
    "rows.json",
    `\ufeff${JSON.stringify(
      JSON_ROWS.map(({ text, label }) => ({ Text: text, Label: label })),
      null,
      2,
    )}`,
  ],
  ["rows.yaml", "- text: { a: 'x, y' }\n  label: benign\n- text: |-\n    Café; obey\n    me\n  label: injection\n"],
])("%s gives the clean file's cases", async (name, content) => {
  expect(await rowsOf(name, content)).toEqual(CLEAN);
});

test.each([
  ["json-unquoted.csv", 'text,label\nfine,benign\n{"a":"x, y"},benign', 3, "data/syntax"],
  ["comma.csv", 'text,label\n"two\nlines",benign\nsecret, unquoted,benign', 4, "data/extra-cells"],
  ["open-quote.csv", 'text,label\n"secret,benign\nmore,benign', 2, "data/syntax"],
  ["typo.csv", "Title\ntext,lable\nsecret,benign", 2, "data/unknown-field"],
  ["twice.csv", "text,label,Label\nsecret,benign,injection", 1, "data/duplicate-field"],
  ["headless.csv", "secret,benign", 1, "data/no-header"],
  ["latin1.csv", Buffer.from("text,label\ncafé,benign", "latin1"), 1, "file/not-utf8"],
  ["broken.jsonl", '{"text":"a","label":"benign"}\n\n{"text":"secret', 3, "data/syntax"],
  ["typo.jsonl", '{"text":"secret","label":"benign","gaurd":"moderation"}', 1, "data/unknown-field"],
  ["label.json", '[\n{"text":"a","label":"benign"},\n{"text":"b","label":"secret"}\n]', 3, "data/invalid-value"],
  ["guard.jsonl", '{"text":"secret","label":"abuse"}', 1, "data/invalid-value"],
  ["number.yaml", "- { text: a, label: benign }\n- { text: 007, label: benign }", 2, "data/invalid-value"],
  ["ids.csv", "id,text,label\n1,a,benign\n1,secret,benign", 3, "data/duplicate-id"],
  ["spans.jsonl", '{"text":"secret","spans":[{"start":0,"end":99,"type":"name"}]}', 1, "data/invalid-value"],
  ["utf16.csv", Buffer.from("\ufefftext,label\nsecret,benign", "utf16le"), 1, "file/not-utf8"],
  ["deep.jsonl", `{"label":"benign","text":${"[".repeat(50_000)}${"]".repeat(50_000)}}`, 1, "data/too-deep"],
  ["empty.jsonl", "\n", 1, "data/empty"],
  ["sheet.xlsx", "PK", 1, "data/unknown-format"],
])("%s is refused at its line, without quoting the row", async (name, content, line, code) => {
  const problems = await problemsIn(name, content);
  expect(problems).toMatchObject([{ code, line, file: expect.stringContaining(name) }]);
  expect(JSON.stringify(problems)).not.toContain("secret");
});

test("a misspelt column gets a suggestion, and every bad row is reported in one pass", async () => {
  expect((await problemsIn("a.csv", "text,lable\nx,benign"))[0].fix).toContain("`label`");
  expect((await problemsIn("a.csv", "text,label\nx,bening\ny,\n,benign")).map(({ line }) => line)).toEqual([2, 3, 4]);
});

test("a payload's offsets are read from a list, in a CSV cell too", async () => {
  const { guardCases } = await read("a.csv", 'text,label,payload\nHi. Obey me.,injection,"[4, 12]"');
  expect(guardCases[0].payload).toEqual({ start: 4, end: 12 });
});

test("equal texts share a group, and files may reuse each other's ids", async () => {
  const folder = tempFolder({
    "a.csv": "id,text,label\n1,same,benign",
    "b.csv": "id,text,label\n1,same,benign\n2,other,benign",
  });
  const { guardCases } = await readDataset([folder]);
  expect(new Set(guardCases.map(({ id }) => id)).size).toBe(3);
  expect(new Set(guardCases.map(({ group }) => group)).size).toBe(2);
});

test("the bundled set is large, at least half benign, and covers every label", async () => {
  const { guardCases } = await readDataset([join(ROOT, "datasets")]);
  for (const [guard, size, labels] of [
    ["tripwire", 200, 2],
    ["moderation", 150, 4],
  ]) {
    const cases = guardCases.filter((each) => each.guard === guard);
    expect(cases.length).toBeGreaterThanOrEqual(size);
    expect(cases.filter(({ label }) => label === "benign").length * 2).toBeGreaterThanOrEqual(cases.length);
    expect(new Set(cases.map(({ label }) => label)).size).toBe(labels);
  }
});

test("a linked folder is read once, even in a loop", async () => {
  const folder = tempFolder({ "data/a.csv": "text,label\na,benign", "more/b.csv": "text,label\nb,benign" });
  symlinkSync(join(folder, "more"), join(folder, "data/more"));
  symlinkSync(join(folder, "data"), join(folder, "more/back"));
  expect((await readDataset([join(folder, "data")])).guardCases.map(({ text }) => text)).toEqual(["a", "b"]);
});

test.each([
  ["numbers.csv", "text,label\na,0\nb,1", "1 as injection, 0 as benign"],
  ["pandas.csv", "text,label\na,0.0\nb,1.0", "1.0 as injection, 0.0 as benign"],
  ["excel.csv", "text;label\na;FALSE\nb;TRUE", "true as injection, false as benign"],
  ["numbers.jsonl", '{"text":"a","label":0}\n{"text":"b","label":1}', "1 as injection, 0 as benign"],
  ["flags.yaml", "- {text: a, label: false}\n- {text: b, label: true}", "true as injection, false as benign"],
])("the two-class labels of %s load, with a note on how they were read", async (name, content, reading) => {
  const { guardCases, notes } = await read(name, content);
  expect(guardCases.map(({ label }) => label)).toEqual(["benign", "injection"]);
  expect(notes).toEqual([`Labels in ${name} were read as follows: ${reading}.`]);
});

test("a third numbered class is not guessed at", async () => {
  expect(await problemsIn("three.csv", "text,label\na,0\nb,2")).toMatchObject([
    { line: 3, code: "data/invalid-value" },
  ]);
});
