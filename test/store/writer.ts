// Usage: writer.ts STATE_DIR ROUTE COUNT. Prints a dot for each row that the store has accepted.
import { writeSync } from "node:fs";
import { openStore } from "../../src/store/store.js";
import { FINDING, inference } from "./inference.js";

const [stateDir, route, count] = process.argv.slice(2);
const store = await openStore(stateDir);
for (let written = 0; written < Number(count); written++) {
  store.record(inference({ route, screen: { findings: [FINDING] } }), { input: { doc: "x".repeat(2_000) } });
  writeSync(1, ".");
}
store.close();
