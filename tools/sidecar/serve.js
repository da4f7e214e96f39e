// Starts the example sidecar: node tools/sidecar/serve.js [--port 8377]
import { parseArgs } from "node:util";
import { startSidecar } from "./start-sidecar.js";

const { values } = parseArgs({ options: { port: { type: "string", default: "8377" } } });
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(130));

const { endpoint, exited } = await startSidecar({ port: Number(values.port) });
console.log(endpoint);
await exited;
process.exitCode = 1;
