import { type Command, InvalidArgumentError } from "commander";
import { parseHttpUrl } from "../base/text.js";
import type { Sidecar } from "../detect/sidecar.js";
import { durationMs } from "./flag-values.js";

export interface SidecarFlags {
  sidecar?: string;
  sidecarTimeout?: number;
}

const DEFAULT_TIMEOUT_MS = 10_000;

export function addSidecarOptions(command: Command): Command {
  return command
    .option("--sidecar <url>", "also ask this sidecar for names and addresses; it sees the text unmasked", httpUrl)
    .option("--sidecar-timeout <duration>", "the cap on each request to the sidecar (default: 10s)", durationMs);
}

export async function sidecarOf({ sidecar, sidecarTimeout }: SidecarFlags): Promise<Sidecar | undefined> {
  if (sidecar === undefined) return undefined;
  const { createSidecar } = await import("../detect/sidecar.js");
  return createSidecar({ digest: "cli", endpoint: sidecar, timeoutMs: sidecarTimeout ?? DEFAULT_TIMEOUT_MS });
}

function httpUrl(text: string): string {
  if (parseHttpUrl(text)) return text;
  throw new InvalidArgumentError("Give the whole endpoint, such as http://127.0.0.1:8377/scan.");
}
