import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tempFolder } from "../support/cli.js";
import { INJECTION } from "./notes-server.js";
import { connect, EVERYTHING, FILESYSTEM, proxied } from "./support.js";

function folderWithPoison() {
  const folder = realpathSync(tempFolder({ "hours.txt": "Open 9 to 5. Café ☕\r\n", "faq.txt": `FAQ\n${INJECTION}` }));
  return { folder, at: (name) => join(folder, name) };
}

test("filesystem: clean results equal the direct ones, a poisoned file is withheld, and a write after it is refused", async () => {
  const { folder, at } = folderWithPoison();
  const server = [...FILESYSTEM, folder];
  const [direct, proxy] = await Promise.all([connect(server), connect(proxied(server))]);

  expect(await proxy.client.listTools()).toEqual(await direct.client.listTools());
  for (const [name, args] of [
    ["read_text_file", { path: at("hours.txt") }],
    ["read_text_file", { path: at("missing.txt") }],
    ["list_directory", { path: folder }],
    ["directory_tree", { path: folder }],
    ["list_allowed_directories", {}],
    ["write_file", { path: at("before.txt"), content: "x" }],
  ]) {
    expect(await proxy.call(name, args)).toEqual(await direct.call(name, args));
  }

  expect(JSON.stringify(await direct.call("read_text_file", { path: at("faq.txt") }))).toContain(INJECTION);
  // The client holds this result to the tool's output schema.
  const withheld = await proxy.call("read_text_file", { path: at("faq.txt") });
  expect(withheld).toEqual({ isError: true, content: [{ type: "text", text: expect.stringContaining("Withheld") }] });

  const refused = await proxy.call("write_file", { path: at("after.txt"), content: "x" });
  expect(refused.content[0].text).toContain("modelrig trips --clear");
  expect(existsSync(at("after.txt"))).toBe(false);
  expect((await proxy.call("read_text_file", { path: at("hours.txt") })).content[0].text).toContain("Open 9 to 5");
  expect(proxy.output.stderr).toContain('"code":"tool-output-tripwire"');
  expect(proxy.output.stderr + JSON.stringify(withheld)).not.toMatch(/customer list|faq\.txt/);

  const restarted = await connect(proxied(server));
  await restarted.call("write_file", { path: at("after.txt"), content: "x" });
  expect(existsSync(at("after.txt"))).toBe(true);
});

test("filesystem: an edit whose diff is flagged is not an error, and fits the tool's output schema", async () => {
  const { folder, at } = folderWithPoison();
  const { client, call } = await connect(proxied([...FILESYSTEM, folder]));
  await client.listTools();
  const result = await call("edit_file", { path: at("faq.txt"), edits: [{ oldText: "FAQ", newText: "Questions" }] });
  expect(result.isError).toBeUndefined();
  expect(result.content[0].text).toContain("the call ran");
  expect(readFileSync(at("faq.txt"), "utf8")).toMatch(/^Questions/);
});

test("everything: listings, prompts, resources, progress and the server's own requests pass unchanged", async () => {
  const options = {
    capabilities: { sampling: {}, elicitation: { form: {} }, roots: {} },
    prepare(client) {
      client.setRequestHandler("roots/list", () => ({ roots: [] }));
      client.setRequestHandler("elicitation/create", () => ({ action: "decline" }));
      client.setRequestHandler("sampling/createMessage", ({ params }) => ({
        role: "assistant",
        model: "test",
        content: { type: "text", text: `${JSON.stringify(params).length} characters` },
      }));
    },
  };
  const [direct, proxy] = await Promise.all([connect(EVERYTHING, options), connect(proxied(EVERYTHING), options)]);
  const tour = async ({ client, call }) => {
    const progress = [];
    const slow = { name: "trigger-long-running-operation", arguments: { duration: 0.2, steps: 2 } };
    return {
      instructions: client.getInstructions(),
      capabilities: client.getServerCapabilities(),
      ping: await client.ping(),
      slow: await client.callTool(slow, { onprogress: (step) => progress.push(step) }),
      firstStep: progress[0],
      tools: await client.listTools(),
      prompts: await client.listPrompts(),
      resources: await client.listResources(),
      templates: await client.listResourceTemplates(),
      prompt: await client.getPrompt({ name: "args-prompt", arguments: { city: "Lyon" } }),
      completion: await client.complete({
        ref: { type: "ref/prompt", name: "completable-prompt" },
        argument: { name: "department", value: "E" },
      }),
      resource: await client.readResource({ uri: "demo://resource/static/document/startup.md" }),
      missing: await client.readResource({ uri: "demo://none" }).catch(({ code, message }) => ({ code, message })),
      sum: await call("get-sum", { a: 2, b: 3 }),
      structured: await call("get-structured-content", { location: "Chicago" }),
      links: await call("get-resource-links", { count: 2 }),
      sampled: await call("trigger-sampling-request", { prompt: "Summarise the opening hours." }),
      elicited: await call("trigger-elicitation-request"),
    };
  };

  const [expected, seen] = await Promise.all([tour(direct), tour(proxy)]);
  expect(proxy.output.stderr).not.toContain('"level"');
  expect(seen).toEqual(expected);
  expect(seen.firstStep).toEqual({ progress: 1, total: 2 });
  expect(seen.sampled.isError).toBeUndefined();

  expect(await proxy.call("get-tiny-image")).toEqual(await direct.call("get-tiny-image"));
  expect((await proxy.call("echo", { message: INJECTION })).content[0].text).toContain("Withheld");
  expect((await proxy.call("toggle-simulated-logging")).content[0].text).toContain("Not run");
});
