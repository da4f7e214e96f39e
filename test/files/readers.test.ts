import { readFileSync, statSync, symlinkSync, truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { filesUnder } from "../../src/files/find-files.js";
import { openJournal, readJournal } from "../../src/files/journal.js";
import { readRecords } from "../../src/files/read-records.js";
import { writeFileWhole } from "../../src/files/write-file.js";
import { tempFolder } from "../support/cli.js";

const saved = (name: string, content: string) => join(tempFolder({ [name]: content }), name);
const read = (name: string, content: string, convert = ({ fields }) => fields) =>
  readRecords(saved(name, content), ["text", "guard"], convert);
const refusal = (name: string, content: string) => read(name, content).catch(({ diagnostics }) => diagnostics[0]);

test.each([
  '[{"text": "secret",\n\n// comment\n"guard": "moderation"}]',
  '[{"text": "secret",\n\n# comment\n"guard": "moderation"}]',
  '[{"text": "secret",\n\n/* comment */ "guard": "moderation"}]',
  '[{"text": "secret",\n\nguard: moderation}]',
  '[\n{"text": "a"},\n{"text": "secret"},]',
  '\n\n- text: "secret"',
])("a .json data file that is not JSON is refused at its line, unquoted: %j", async (content) => {
  const problem = await refusal("a.json", content);
  expect(problem).toMatchObject({ message: "the file is not valid JSON", line: 3 });
  expect(JSON.stringify(problem)).not.toContain("secret");
});

test.each(["- text: !secret a", "- text: *secret", "- text: |secret\n", '- text: "\\usecret"'])(
  "a YAML data file's syntax error quotes nothing: %j",
  async (content) => {
    const problem = await refusal("a.yaml", content);
    expect(problem.code).toMatch(/^file\//);
    expect(JSON.stringify(problem)).not.toContain("secr");
  },
);

test.each([
  ['{"text":"a"}\n{"text":"b"}\n', 2],
  ['\ufeff\r\n{"text":"a"}\r\n\r\n{"Text":"a"}', 2],
  ['{"text":"a"}\n', 1],
])("JSON Lines saved as .json are read: %j", async (content, rows) => {
  const records = await read("a.json", content);
  expect(records).toHaveLength(rows);
  expect(records[0]).toEqual({ text: "a" });
});

test.each([
  ['{"text":"a"}\n\n{"text":', "data/syntax", 3],
  ['{"cases":[{"text":"a"}]}', "data/not-a-list", 1],
  ['[{"text":"a,[\\"{"},\n{"text":[1,\n2]},\n\n  7]', "data/not-a-row", 5],
])("a bad row of a .json file is placed: %j", async (content, code, line) => {
  expect(await refusal("a.json", content)).toMatchObject({ code, line });
});

test.each([
  ["a.json", "[", "]", "data/too-many-rows"],
  ["a.json", '[{"text":[', "]}]", "file/too-large"],
  ["a.json", '{"text":[', "]}", "file/too-large"],
  ["a.jsonl", '{"text":[', "]}", "file/too-large"],
])("millions of empty objects in %s, inside %s%s, are refused before parsing", async (name, start, end, code) => {
  expect(await refusal(name, `${start}${"{},".repeat(9_000_000)}{}${end}`)).toMatchObject({ code });
});

test("a record gives a YAML field as typed, and a CSV file's delimiter", async () => {
  const both = (record) => [record.asTyped("text"), record.fields.text];
  expect(await read("a.yaml", "- Text: [250.00]", both)).toEqual([[["250.00"], [250]]]);
  expect(await read("a.csv", "text;guard\na;b", ({ delimiter }) => delimiter)).toEqual([";"]);
});

const FORMAT = { format: "test-journal", version: 1 };
const HEADER = JSON.stringify(FORMAT);
const ZEROS = "\0".repeat(5_000);

test.each([
  ["", []],
  [ZEROS, []],
  [HEADER.slice(0, 9), []],
  [HEADER.slice(0, 9) + ZEROS, []],
  [HEADER + ZEROS, []],
  [`${HEADER}\n"a"${ZEROS}`, ["a"]],
  [`${HEADER}\n"a"\n"cut${ZEROS}ut"\n"b"`, ["a", "b"]],
])("a journal that a power cut damaged keeps its whole entries, and takes more (%#)", (content, kept) => {
  const file = saved("log.jsonl", content);
  const entries = () => Array.from(readJournal(file, FORMAT), ({ entry }) => entry);
  expect(entries()).toEqual(kept);
  const journal = openJournal(file, FORMAT);
  journal.append("new");
  journal.close();
  expect(entries()).toEqual([...kept, "new"]);
});

test.each(["notes", `${ZEROS}a disk image`, '{"text":"a"}'])("a file of another kind is left alone (%#)", (content) => {
  const file = saved("log.jsonl", content);
  expect(() => openJournal(file, FORMAT)).toThrow("not a test-journal file");
  expect(readFileSync(file, "utf8")).toBe(content);
});

test("a journal too large to read whole can still be appended to", () => {
  const file = saved("log.jsonl", `${HEADER}\n`);
  truncateSync(file, 300 * 2 ** 20);
  const journal = openJournal(file, FORMAT);
  journal.append(1);
  journal.close();
  expect(statSync(file).size).toBe(300 * 2 ** 20 + 2);
});

test("a walk follows links once, and keeps broken links and odd names", () => {
  const folder = tempFolder({ "b/x.txt": "", "a [1]\n.txt": "", ".hidden/y": "", "node_modules/z": "" });
  symlinkSync(folder, join(folder, "b/loop"));
  symlinkSync(tempFolder({ "far.txt": "" }), join(folder, "c"));
  symlinkSync("gone", join(folder, "d.txt"));
  const found = filesUnder(folder).map((file) => relative(folder, file));
  expect(found).toEqual(["a [1]\n.txt", "b/x.txt", "c/far.txt", "d.txt"]);
});

test("a whole write replaces the file, and leaves nothing beside it", () => {
  const folder = tempFolder({ "a.txt": "a longer old text" });
  writeFileWhole(join(folder, "a.txt"), "né");
  expect(filesUnder(folder).map((file) => readFileSync(file, "utf8"))).toEqual(["né"]);
});
