import type { Command } from "commander";
import { notBuilt } from "../../core/not-built.js";

export function define(command: Command): void {
  command.action(notBuilt);
}
