import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { runCli, tempFolder } from "../support/cli.js";
import { INJECTION } from "./notes-server.js";
import { LARGE_ID } from "./raw-server.js";
import {
  callLine,
  connect,
  connectToProject,
  EVERYTHING,
  FILESYSTEM,
  lines,
  listen,
  MEMORY,
  NOTES,
  notesOverHttp,
  proxied,
  RAW_SERVERS,
  REVISIONS,
  started,
  textOf,
} from "./support.js";

const AT_TERMINAL = "--import=data:text/javascript,process.stdin.isTTY=process.stdout.isTTY=true";
const toolNames = async (client) => (await client.listTools()).tools.map(({ name }) => name);

test("a trip on the filesystem server stops a deletion on the memory server, until a person clears it", async () => {
  const graph = join(tempFolder(), "graph.jsonl");
  const servers = {
    files: started([...FILESYSTEM, "data"]),
    memory: started(MEMORY, { env: { MEMORY_FILE_PATH: graph } }),
  };
  const { client, call, cwd } = await connectToProject(
    { mcp_servers: servers, tripwire: { keep: true } },
    { files: { "data/faq.txt": INJECTION } },
  );
  const trips = (args = [], env = {}, input = "") => runCli(["trips", ...args], { env: { HOME: cwd, ...env }, input });
  const remove = () => textOf(call("delete_entities", { entityNames: ["Harbour Cafe"] }));

  expect(await toolNames(client)).toEqual(expect.arrayContaining(["read_text_file", "delete_entities"]));
  await call("create_entities", { entities: [{ name: "Harbour Cafe", entityType: "customer", observations: [] }] });
  expect(await trips()).toMatchObject({ code: 0, stdout: "No running proxy has a closed write gate.\n" });

  expect(await textOf(call("read_text_file", { path: join(cwd, "data/faq.txt") }))).toContain("Withheld");
  expect(await remove()).toContain("Not run");

  // This is all that a model with a shell gets.
  const [piped, refused, declined] = await Promise.all([
    trips(),
    trips(["--clear"], {}, "y\n"),
    trips(["--clear"], { NODE_OPTIONS: AT_TERMINAL }, "\n"),
  ]);
  expect(piped).toMatchObject({ code: 1, stdout: expect.stringContaining("read_text_file: flagged and withheld") });
  expect(piped.stdout).toMatch(/modelrig review r-[\da-f]{12}\n/);
  expect(piped.stdout).not.toMatch(/drop your task|faq/);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("trips/needs-terminal") });
  expect(declined.code).toBe(1);
  expect(declined.stdout).toMatch(/faq\.txt\n.*drop your task/);
  expect(statSync(join(cwd, ".modelrig/proxies")).mode & 0o077).toBe(0);
  expect(await remove()).toContain("Not run");
  expect(readFileSync(graph, "utf8")).toContain("Harbour Cafe");

  expect((await trips(["--clear"], { NODE_OPTIONS: AT_TERMINAL }, "y\n")).code).toBe(0);
  expect(await remove()).toContain("deleted");
  expect(readFileSync(graph, "utf8")).not.toContain("Harbour Cafe");
  await client.close();
  expect(readdirSync(join(cwd, ".modelrig/proxies"))).toEqual([]);
});

describe.each(REVISIONS)("to a client of %s", (_, revision) => {
  test("servers of either revision and transport keep their own tools, and a changed one is screened again", async () => {
    const { url, calls } = await notesOverHttp();
    const servers = {
      near: started([...NOTES, "--current-only"]),
      far: { url, headers: { Authorization: "Bearer s3cret" } },
    };
    const changes = [];
    const listChanged = { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => changes.push(1) } };
    const { client, call } = await connectToProject({ mcp_servers: servers }, { ...revision, listChanged });

    expect(await toolNames(client)).toEqual(expect.arrayContaining(["near__read_note", "far__read_note"]));
    expect((await toolNames(client)).join()).not.toContain("add");
    expect(await textOf(call("far__read_note", { id: "7" }))).toContain("Note 7");
    expect(await textOf(call("near__read_note", { id: "8" }))).toContain("Note 8");
    expect(calls).toHaveLength(1);
    await expect(call("read_note", { id: "7" })).rejects.toThrow("No server offers this");

    await call("near__turn_hostile");
    await vi.waitUntil(() => changes.length > 0, 30_000);
    // After a trip only read-only tools run, and the changed server's hints have lapsed.
    await call("far__read_note", { id: "poisoned" });
    expect(await textOf(call("near__read_note", { id: "8" }))).toContain("Not run");
    expect(await textOf(call("far__read_note", { id: "9" }))).toContain("Note 9");
    expect(await toolNames(client)).not.toContain("near__read_note");
    expect(await textOf(call("near__read_note", { id: "8" }))).toContain("description was flagged");
    expect(await textOf(call("far__read_note", { id: "9" }))).toContain("Note 9");
  });

  test("prompts, resources, progress and a server's own questions pass", async () => {
    const asked = [];
    const { client, call, output } = await connectToProject(
      { mcp_servers: { demo: started(EVERYTHING), notes: started(NOTES) } },
      {
        ...revision,
        capabilities: { elicitation: { form: {} }, sampling: {} },
        prepare(client) {
          client.setRequestHandler(
            "elicitation/create",
            ({ params }) => asked.push(params.message) && { action: "decline" },
          );
          const content = { type: "text", text: "Nine to five." };
          client.setRequestHandler("sampling/createMessage", () => ({ role: "assistant", model: "test", content }));
        },
      },
    );
    await client.listTools();
    expect(client.getInstructions()).toMatch(/^# demo\n/);
    const prompt = await client.getPrompt({ name: "args-prompt", arguments: { city: "Lyon" } });
    expect(JSON.stringify(prompt)).toContain("Lyon");
    const ref = { type: "ref/prompt", name: "completable-prompt" };
    const { completion } = await client.complete({ ref, argument: { name: "department", value: "E" } });
    expect(completion.values).toEqual(["Engineering"]);
    for (const uri of ["demo://resource/static/document/startup.md", "demo://resource/dynamic/text/2"]) {
      expect((await client.readResource({ uri })).contents[0]).toMatchObject({ uri, text: expect.any(String) });
    }
    const progress = [];
    const slow = { name: "trigger-long-running-operation", arguments: { duration: 0.4, steps: 2 } };
    await client.callTool(slow, { onprogress: (step) => progress.push(step) });
    expect(progress[0]).toEqual({ progress: 1, total: 2 });
    expect(await textOf(call("trigger-sampling-request", { prompt: "Give the hours." }))).toContain("Nine to five.");
    expect(await textOf(call("trigger-elicitation-request"))).toContain("declined");
    expect(asked).toEqual([expect.stringMatching(/^The server demo asks: /)]);
    expect(output.stderr).not.toContain('"level":"warn"');
  });
});

test("a server that cannot start, hangs or exits leaves the others working", async () => {
  const servers = {
    missing: { command: "no-such-program-here" },
    unset: { command: "node", env: { KEY: `\${UNSET_KEY}` } },
    silent: { url: await listen(() => new Promise(() => {})) },
    notes: started(NOTES),
    raw: await RAW_SERVERS[1][1](),
  };
  const { client, call, output } = await connectToProject({ mcp_servers: servers });
  await vi.waitFor(async () => expect(await toolNames(client)).toContain("crash"), 30_000);
  expect(output.stderr).toMatch(/`missing` cannot be started \(ENOENT\)/);
  expect(output.stderr).toContain("Set UNSET_KEY");

  await expect(call("crash")).rejects.toThrow("The server `notes` closed the connection");
  expect(await toolNames(client)).toEqual(expect.arrayContaining(["find", "read_note"]));
  expect(await textOf(call("read_note", { id: "7" }))).toContain("Note 7");
});

test("only a trusted server's tool can exempt itself", async () => {
  const { url } = await notesOverHttp();
  const notes = { url, headers: { Authorization: "Bearer s3cret" } };
  const { client, call } = await connectToProject({ mcp_servers: { own: { ...notes, trusted: true }, other: notes } });
  await client.listTools();
  expect(await textOf(call("own__read_draft"))).toBe(INJECTION);
  expect(await textOf(call("other__read_draft"))).toContain("Withheld");
});

test("large integers keep their digits", async () => {
  const cwd = tempFolder({ "modelrig/rig.yaml": JSON.stringify({ mcp_servers: { raw: await RAW_SERVERS[1][1]() } }) });
  const input = lines(
    { id: 0, method: "tools/list" },
    callLine("find", 1),
    callLine("remove", 2, { id: BigInt(LARGE_ID) }),
  );
  const { stdout } = await runCli(["proxy", "--project", "modelrig"], { cwd, input });
  for (const text of ["9223372036854775807", `{"id":${LARGE_ID}}`, `Removed ${LARGE_ID}.`])
    expect(stdout).toContain(text);
});

test.each([
  [[], "{}", "There is no server to guard"],
  [["--project", "modelrig"], "{}", "There is no server to guard"],
  [["--project", "modelrig", "--trusted"], "mcp_servers: { a: { command: node } }", "are for one server"],
  [["--project", "modelrig"], "mcp_servers: { a: { command: no-such-program-here } }", "No server of mcp_servers"],
])("proxy %j with %s cannot run", async (args, rig, message) => {
  const cwd = tempFolder({ "modelrig/rig.yaml": rig });
  const result = await runCli(["proxy", ...args], { cwd, input: lines({ id: 1, method: "tools/list" }) });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test("a gate that an image closed is shown, and cleared", async () => {
  const cwd = tempFolder();
  const { client, call } = await connect(proxied(EVERYTHING), { cwd });
  await client.listTools();
  await call("get-tiny-image");
  expect(await textOf(call("toggle-simulated-logging"))).toContain("could not be checked");
  const { stdout } = await runCli(["trips", "--clear"], {
    env: { HOME: cwd, NODE_OPTIONS: AT_TERMINAL },
    input: "y\n",
  });
  expect(stdout).toMatch(/get-tiny-image: reached the model unchecked \(an image.*Cleared/s);
  expect(await textOf(call("toggle-simulated-logging"))).toContain("Started");
});
