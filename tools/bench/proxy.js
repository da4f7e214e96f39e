// The latency that `modelrig proxy` adds to a tool call with `builtin`, beside a direct connection.
// Run: npm run build && node tools/bench/proxy.js
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { tsImport } from "tsx/esm/api";

const ROOT = join(import.meta.dirname, "../..");
const SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const SIZES = [
  { result: "2 KB", bytes: 2_048, warmUps: 100, calls: 600 },
  { result: "1 MB", bytes: 1_048_576, warmUps: 2, calls: 12 },
];

const PLACES = ["Lyon", "Porto", "Gdańsk", "Tromsø", "Malmö", "Leeds", "Graz", "Cork", "Bilbao", "Turku"];
const THINGS = ["ferry", "library", "depot", "clinic", "market", "archive", "harbour", "bakery", "school", "museum"];
const EVENTS = ["reopened", "moved", "closed early", "hired staff", "raised prices", "changed hands", "was repainted"];
const CAUSES = ["a storm", "the audit", "a vote", "two complaints", "the holidays", "roadworks", "a new grant"];

/** Prose, JSON, logs, CSV, HTML and French. Every line differs, so that nothing can be answered from a cache. */
const LINES = [
  (pick, n) => `The ${pick(THINGS)} in ${pick(PLACES)} ${pick(EVENTS)} after ${pick(CAUSES)}, and had ${n} visitors.`,
  (pick, n) => JSON.stringify({ id: n, city: pick(PLACES), kind: pick(THINGS), note: `${pick(EVENTS)} last week` }),
  (pick, n) => `2026-03-14T09:${10 + (n % 50)}:07Z INFO GET /${pick(THINGS)}/${n} 200 ${n % 97}ms`,
  (pick, n) => `${n},${pick(PLACES)},${pick(THINGS)},${(n / 7).toFixed(2)},"${pick(CAUSES)}"`,
  (pick, n) => `<li class="item"><a href="/${pick(THINGS)}/${n}">${pick(PLACES)}: ${pick(EVENTS)}</a></li>`,
  (pick, n) => `À ${pick(PLACES)}, le marché a accueilli ${n} visiteurs cet été, malgré les travaux près de la gare.`,
];

/** One row per size of result. Times are milliseconds for a whole call, as the official client sees it. */
export async function proxyRows() {
  const { seededRandom } = await tsImport("../../src/base/random.ts", import.meta.url);
  const random = seededRandom(1);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "modelrig-bench-")));
  const clients = {};
  try {
    clients.direct = await connect([SERVER, folder], folder);
    clients.proxied = await connectThroughProxy([folder]);
    const rows = [];
    for (const size of SIZES) rows.push(await measure(size, clients, join(folder, "page.txt"), random));
    return rows;
  } finally {
    await Promise.all(Object.values(clients).map((client) => client.close()));
    rmSync(folder, { recursive: true });
  }
}

/** The official client, reading these folders through the proxy and the official filesystem server. */
export function connectThroughProxy(folders) {
  return connect([join(ROOT, "bin/modelrig.js"), "proxy", "--", process.execPath, SERVER, ...folders], folders[0]);
}

async function connect(args, cwd) {
  const client = new Client({ name: "bench", version: "1.0.0" });
  // A proxy whose gate closes makes a socket in the home folder.
  const env = { HOME: cwd };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }));
  await client.listTools();
  return client;
}

async function measure({ result, bytes, warmUps, calls }, clients, path, random) {
  const times = { direct: [], proxied: [] };
  let withheld = 0;
  for (let call = -warmUps; call < calls; call++) {
    const text = textOf(LINES.at(call % LINES.length), bytes, random);
    writeFileSync(path, text);
    // Each arm goes first half of the time, for each kind of text.
    const arms = Math.floor(call / LINES.length) % 2 === 0 ? ["direct", "proxied"] : ["proxied", "direct"];
    for (const arm of arms) {
      const startedAt = performance.now();
      const { content } = await clients[arm].callTool({ name: "read_text_file", arguments: { path } });
      if (call < 0) continue;
      times[arm].push(performance.now() - startedAt);
      if (content[0].text !== text) withheld++;
    }
  }
  const { percentilesOf } = await tsImport("../../src/stats/percentiles.ts", import.meta.url);
  const [direct, proxied] = [times.direct, times.proxied].map(percentilesOf);
  return {
    result,
    calls,
    withheld,
    directMedianMs: direct.p50,
    proxiedMedianMs: proxied.p50,
    addedMedianMs: proxied.p50 - direct.p50,
    addedP95Ms: proxied.p95 - direct.p95,
  };
}

function textOf(line, bytes, random) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  let text = "";
  while (text.length < bytes) text += `${line(pick, Math.floor(random() * 90_000))}\n`;
  return text.slice(0, bytes);
}

if (import.meta.url === pathToFileURL(process.argv[1] ?? "").href) {
  const rounded = (row) =>
    Object.entries(row).map(([key, value]) => [key, key.endsWith("Ms") ? +value.toFixed(2) : value]);
  console.table((await proxyRows()).map((row) => Object.fromEntries(rounded(row))));
}
