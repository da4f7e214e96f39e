import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { readCases, sampleCases } from "../../src/bakeoff/read-cases.js";
import { loadProject } from "../../src/project/load-project.js";
import { findRoute } from "../../src/project/load-routes.js";
import { casesOf, jsonLines, projectWith } from "./support.js";

function read(name: string, content: string, route = {}) {
  const folder = projectWith({ route, files: { [name]: content } });
  return readCases(join(folder, name), findRoute(loadProject(folder), "orders"));
}

const CASES = casesOf(2, (n) => ({ expected: { total: n + 0.5, City: "Oslo" } }));
const cell = (value) => `"${JSON.stringify(value).replaceAll('"', '""')}"`;
const flatRow = ({ id, input, search, expected }) =>
  [id, input.order, ...Object.values(search[0]), ...Object.values(expected)].join(";");

test.each([
  ["cases.json", JSON.stringify(CASES)],
  ["cases.yaml", stringify(CASES)],
  [
    "cells.csv",
    ["id,input,search,expected", ...CASES.map(({ id, ...rest }) => [id, ...Object.values(rest).map(cell)])].join("\n"),
  ],
  [
    "excel.csv",
    [
      "\ufeffOrders, May",
      "ID;Input.Order;search.url;search.title;search.content;expected.total;expected.city",
      ...CASES.map(flatRow),
      ";;;;;;",
    ].join("\r\n"),
  ],
])("%s reads as JSON Lines does", async (name, content) => {
  const cases = await read(name, content);
  expect(cases).toEqual(await read("cases.jsonl", jsonLines(CASES)));
  expect(cases[1]).toMatchObject({ id: "c1", given: { input: { order: "order-1" } }, expected: { total: 1.5 } });
});

test.each([
  [{ expectd: {}, expected: undefined }, /did you mean `expected`/],
  [{ expected: { totl: 1 } }, /did you mean `total`/],
  [{ expected: { total: "1,234" } }, /no separators/],
  [{ expected: { total: true } }, /schema's type/],
  [{ expected: "SECRET" }, /not an object/],
  [{ input: { ordr: "SECRET" } }, /Did you mean `order`/],
  [{ input: {} }, /no `order`/],
  [{ search: [{ snippet: "SECRET" }] }, /Search result 1/],
  [{ "input.order": "SECRET" }, /both `input`/],
  [{ id: "c0" }, /earlier row/],
])("the row %j is refused at its line", async (change, message) => {
  const error = await read("cases.jsonl", jsonLines([CASES[0], { ...CASES[1], ...change }])).catch((each) => each);
  expect(error.message).toMatch(/cases\.jsonl:2: /);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain("SECRET");
});

test("endless nesting is refused at its line", async () => {
  const row = JSON.stringify({ ...CASES[0], expected: { City: "?" } }).replace(
    '"?"',
    "[".repeat(1e5) + "]".repeat(1e5),
  );
  await expect(read("cases.jsonl", row)).rejects.toThrow(/:1: .*nested too deeply/);
});

test("copies of a case share a group", async () => {
  const cases = await read("cases.jsonl", jsonLines([...CASES, { ...CASES[0], id: "copy" }]));
  expect(cases.map(({ group }) => group)).toEqual(["c0", "c1", "c0"]);
});

test("a free-text route expects phrases", async () => {
  const rows = casesOf(3, (n) => ({ expected: ["paid", ["paid", 12], { status: "paid" }][n] }));
  const cases = await read("cases.jsonl", jsonLines(rows), { schema: null });
  expect(cases.map(({ expected }) => expected)).toEqual([["paid"], ["paid", "12"], ["paid"]]);
});

test("a sample does not depend on the file's order, and a larger one holds it", () => {
  const ids = (cases, limit) => sampleCases(cases, limit).map(({ id }) => id);
  const cases = casesOf(50);
  expect(ids(cases, 5)).toHaveLength(5);
  expect(ids(cases.toReversed(), 5)).toEqual(ids(cases, 5).toReversed());
  expect(ids(cases, 20)).toEqual(expect.arrayContaining(ids(cases, 5)));
});

const withField = (field) => ({
  "modelrig/routes/orders.json": JSON.stringify({ type: "object", properties: { value: field } }),
});
async function readCell(field, cell, delimiter = ";") {
  const csv = [`input.order${delimiter}expected.value`, `order-1${delimiter}${cell}`].join("\n");
  const folder = projectWith({ files: { "cases.csv": csv, ...withField(field) } });
  const [{ expected }] = await readCases(join(folder, "cases.csv"), findRoute(loadProject(folder), "orders"));
  return expected.value;
}

test.each([
  [{ type: "number" }, "1.500", /decimal or thousands/],
  [{ type: "integer" }, "-12.000", /decimal or thousands/],
  [{ type: "number" }, "1,5", /decimal point/],
  [{ type: "number" }, "1.79044E+18", /rounded/],
  [{ type: "string" }, "1,79E+18", /rounded/],
  ...["3/4/2026", "04.03.2026", "4-Mar-26", "04. Mrz", "Mar-26", "2026/3/4", "3/4/26 9:30"].map((cell) => [
    { type: "string" },
    cell,
    /date that a spreadsheet respelled/,
  ]),
  [{ type: "string", format: "date" }, "3/4/2026", /date that a spreadsheet respelled/],
  [{ type: "string", format: "date" }, "46085", /made it a number/],
  [{ type: "string", pattern: "^\\d{5}$" }, "2134", /dropped its zeros/],
])("a %j cell of %s is refused with its cause", async (field, cell, cause) => {
  const { message } = await readCell(field, cell).catch((error) => error);
  expect(message).toMatch(/cases\.csv:2: /);
  expect(message).toMatch(cause);
});

test.each([
  [{ type: "number" }, "1.500", ",", 1.5],
  [{ type: "number" }, "1.5000", ";", 1.5],
  [{ type: "number" }, "0.125", ";", 0.125],
  [{ type: "string" }, "2026-03-04", ";", "2026-03-04"],
  [{ type: "string" }, "Q3-26", ";", "Q3-26"],
  [{ type: "string" }, "1.500", ";", "1.500"],
  [{ type: "string", pattern: "^\\d+/\\d+/\\d+$" }, "3/4/2026", ";", "3/4/2026"],
])("a %j cell of %s, between %s, is read", async (field, cell, delimiter, value) => {
  expect(await readCell(field, cell, delimiter)).toBe(value);
});

test("a phrase in CSV keeps its digits, and a JSON cell may hold any date", async () => {
  const phrases = async (text) =>
    (await read("c.csv", `input.order,expected\na,${text}`, { schema: null }))[0].expected;
  expect(await phrases("12.50")).toEqual(["12.50"]);
  expect(await phrases(cell(["3/4/2026"]))).toEqual(["3/4/2026"]);
  await expect(phrases("3/4/2026")).rejects.toThrow(/respelled/);
});

test("a YAML input reaches the route as it was typed", async () => {
  const [{ given }] = await read("cases.yaml", "- input: { order: 250.00 }");
  expect(given.input).toEqual({ order: "250.00" });
});
