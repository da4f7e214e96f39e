#!/usr/bin/env node
import { main } from "../dist/cli/main.js";

await main(["eval", ...process.argv.slice(2)]);
