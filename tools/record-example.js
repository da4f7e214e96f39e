// Records the local model's replies for the example bakeoff and letter. Run it after any change to the example, or to how a request
// is assembled. Replies that still fit are kept, so it can be stopped and run again.
// npm run build && node tools/record-example.js
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { DEFAULT_MODEL, startServer } from "./local-model/start-server.js";

const root = join(import.meta.dirname, "..");
const route = join(root, "fixtures/routes/earnings.brief.yaml");
const recording = join(root, "fixtures/routes/earnings.brief.recording.jsonl");
const scratch = mkdtempSync(join(tmpdir(), "modelrig-record-"));
const project = join(scratch, "modelrig");

const candidate = `llama-cpp/${basename(DEFAULT_MODEL)}`;

async function modelrig(args, stdout) {
  const command = [join(root, "bin/modelrig.js"), ...args, "--project", project, "--candidate", candidate];
  const [code] = await once(spawn(process.execPath, command, { stdio: ["ignore", stdout, "inherit"] }), "close");
  if (![0, 1, 3].includes(code)) throw new Error(`The ${args[0]} could not run.`);
}

const bakeoff = (record, stdout) =>
  modelrig(["bakeoff", route, "--concurrency", "1", "--replay", recording, "--record", record], stdout);

function letter() {
  const file = (ending) => join(root, `fixtures/routes/patient.letter.${ending}`);
  rmSync(file("recording.jsonl"), { force: true });
  return modelrig(["run", file("yaml"), "--input", file("input.json"), "--record", file("recording.jsonl")], "inherit");
}

const server = process.env.MODELRIG_LOCAL_MODEL_URL ? undefined : await startServer();
try {
  const url = server?.url ?? process.env.MODELRIG_LOCAL_MODEL_URL;
  mkdirSync(project);
  writeFileSync(join(project, "rig.yaml"), `providers:\n  llama-cpp: { base_url: "${url}/v1" }\n`);
  await letter();
  await bakeoff(recording, "ignore");
  // A second pass copies the replies that were used, and leaves the outdated ones behind.
  const used = join(scratch, "used.jsonl");
  await bakeoff(used, "inherit");
  writeFileSync(recording, `${readFileSync(used, "utf8")}\n`);
} finally {
  await server?.stop();
  rmSync(scratch, { recursive: true });
}
