import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFileTool, readSkillTool } from "../../src/agent/file-tools.js";
import { readConversationTool } from "../../src/agent/read-conversation-tool.js";
import { tempFolder } from "../support/cli.js";
import { calls, INJ, json, rig } from "./support.js";

const context = { signal: new AbortController().signal };

test("read_file stays in its folder", () => {
  const top = tempFolder({
    "docs/a/b.txt": "inside",
    "docs/.env": "x",
    "docs/bytes": Uint8Array.of(255),
    "docs-private/c.txt": "x",
  });
  symlinkSync(join(top, "docs-private"), join(top, "docs/link"));
  const read = (path) => readFileTool(join(top, "docs")).run({ path }, context);
  expect([read("a/b.txt"), read(".")]).toEqual(["inside", "a/\nbytes\nlink"]);
  for (const path of [
    "../docs-private/c.txt",
    join(top, "docs-private/c.txt"),
    "link/c.txt",
    ".env",
    "..",
    "nope",
    "a\0",
  ]) {
    expect(() => read(path), path).toThrow("no such file");
  }
  expect(() => read("bytes")).toThrow(/^It cannot be read: the file is not UTF-8 text\.$/);
  expect(() => readFileTool(join(top, "absent"))).toThrow("no folder");
});

test("a file is screened, and a skill is not", async () => {
  const folder = tempFolder({ "charts.md": INJ, "maps/SKILL.md": "Use a legend.", "notes.txt": "" });
  const tools = [readFileTool(folder), readSkillTool(folder)];
  const stopReasonOf = async (name, args) =>
    (await rig({ agent: [{ toolCalls: [{ name, args }] }, "Done."] }).turn({ tools })).stopReason;
  expect(await stopReasonOf("read_file", { path: "charts.md" })).toBe("injection-suspected");
  expect(await stopReasonOf("read_skill", { name: "charts" })).toBe("completed");
  expect(tools[1].description).toContain("charts, maps.");
  expect(tools[1].run({ name: "maps" }, context)).toBe("Use a legend.");
  expect(() => tools[1].run({ name: "../charts" }, context)).toThrow("no such skill");
});

test.each([
  ["withheld", {}],
  ["flagged late", { delayMs: 5_000 }],
  ["unscreened", { fault: "server" }],
])("read_conversation serves back no result that was %s", async (_, result) => {
  const repeats = (request, step) => (step === 0 ? calls("read_page") : json(request).includes(INJ) ? INJ : "Stopped.");
  const { conversation } = await rig({ agent: repeats, page: INJ, moderator: { result } }).turn();
  const { turn, model, moderator } = rig({
    agent: [{ toolCalls: [{ name: "read_conversation", args: { id: "c" } }] }, "Done."],
  });
  await turn({ mode: "task", message: "Recap.", tools: [readConversationTool(() => conversation)] });
  expect(json(model.requests[1])).toContain("User: When do you open?");
  expect(json(model.requests)).not.toContain(INJ);
  expect(moderator.requests).toEqual([]);
});
