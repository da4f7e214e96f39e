#!/usr/bin/env node
import { main } from "../dist/cli.js";

await main(["eval", ...process.argv.slice(2)]);
