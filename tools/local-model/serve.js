// Serves a small real model on loopback until Ctrl-C, and prints the variables that point modelrig at it.
// node tools/local-model/serve.js [--port N] [--threads N] [--model SmolLM2-1.7B-Instruct]
import { parseArgs } from "node:util";
import { serverEnv, startServer } from "./start-server.js";

const text = { type: "string" };
const { values } = parseArgs({ options: { port: text, threads: text, model: text } });

// Leaving through `exit` stops the server too.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit());

try {
  const { url, exited } = await startServer(values);
  for (const [name, value] of Object.entries(serverEnv(url))) console.log(`export ${name}=${value}`);
  console.error("Ready. With these set, the model is openai/local or anthropic/local. Ctrl-C stops it.");
  await exited;
  console.error("llama-server stopped.");
} catch (error) {
  console.error(error.message);
}
process.exitCode = 1;
