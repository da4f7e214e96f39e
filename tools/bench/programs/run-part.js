// Measures one part. Each row is written as it comes, so a crash loses none. Usage: run-part.js NAME ROWS_FILE OPTIONS
import { appendFileSync } from "node:fs";
import { attempt, failed } from "../support/attempt.js";
import { show } from "../support/tables.js";

const [name, rowsFile, options] = process.argv.slice(2);
const save = (row) => appendFileSync(rowsFile, `${JSON.stringify(row)}\n`);

process.once("SIGINT", () => process.exit(130));
const result = await attempt(async () => {
  const { measure } = await import(`../parts/${name}.js`);
  for await (const row of measure(JSON.parse(options))) save(row);
});
if (failed(result)) save({ note: `The rest of this part was ${show(result)}` });
// Exiting also ends the servers that the part started.
process.exit();
