// Stores copies of one real receipt, each in its own transaction as a route call does, over 20 routes and 90 days.
// Usage: record-receipts.js META_FILE TOTAL
import { readFileSync } from "node:fs";
import { importSource } from "../support/source.js";

const SPAN_MS = 90 * 86_400_000;
const { openStore } = await importSource("src/store/store.ts");
const meta = JSON.parse(readFileSync(process.argv[2], "utf8"));
const total = Number(process.argv[3]);
const start = Date.now() - SPAN_MS;

const store = await openStore(".modelrig");
for (let index = 0; index < total; index++) {
  const at = start + Math.floor((SPAN_MS * index) / total);
  store.record({ at, run_id: `run-${index}`, route: `route-${index % 20}`, route_version: 1, outcome: "ok", meta });
}
store.close();
