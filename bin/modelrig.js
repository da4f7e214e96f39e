#!/usr/bin/env node
const args = process.argv.slice(2);
const isAnswered = args[0] === "hook" && (await (await import("../dist/hook/main.js")).answerEvent(args.slice(1)));
if (!isAnswered) await (await import("../dist/cli/main.js")).main(args);
