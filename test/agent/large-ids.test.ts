import { join } from "node:path";
import { expect, test } from "vitest";
import { createGuards, runAgent } from "../../src/index.js";
import { openRecording } from "../../src/trials/recording.js";
import { tempFolder } from "../support/cli.js";
import { mockProvider } from "../support/mock-provider.js";

const id = 1790443211870023681n;

test.each(["anthropic/claude-haiku-5-5", "openai/gpt-4o-mini"])(
  "%s: a large id reaches the tool, comes back, and survives a stored conversation and a recording",
  async (name) => {
    const mock = await mockProvider([{ toolCalls: [{ name: "find", args: { id } }] }, "Found.", "Yes.", "Yes."]);
    const received = [];
    const find = {
      name: "find",
      inputSchema: { type: "object", properties: { id: { type: "integer" } }, required: ["id"] },
      annotations: { readOnlyHint: true },
      run: (args) => received.push(args) && { next: args.id + 1n },
    };
    const options = { message: `Find ${id}.`, tools: [find], guards: createGuards({ moderator: "builtin" }) };
    const file = join(tempFolder({}), "calls.jsonl");
    let conversation: unknown;
    for (const files of [{ record: file }, { replay: file }]) {
      const recording = openRecording(files);
      ({ conversation } = await runAgent({ ...options, model: recording.wrap(mock.models(name), "trial") }));
      recording.close();
    }
    expect(received).toEqual([{ id }, { id }]);
    expect(mock.requests[1].text).toContain(`{"next":${id + 1n}}`);

    // Another system prompt drops the provider's own form of the turn.
    for (const system of [undefined, "Be brief."]) {
      const stored = JSON.parse(JSON.stringify(conversation));
      await runAgent({ ...options, system, message: "Sure?", model: mock.models(name), conversation: stored });
      expect(mock.requests.at(-1).raw).toMatch(/id\\?":1790443211870023681\}/);
    }
  },
);
