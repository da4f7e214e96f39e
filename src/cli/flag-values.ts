import { InvalidArgumentError, Option } from "commander";
import { DAY_MS } from "../base/clock.js";

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** For a repeatable flag that also takes a comma-separated list. */
export function collectList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((item) => item.trim())];
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

export function amount(text: string): number {
  if (/^(?:\d+(?:\.\d+)?|\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a number such as 2.50.");
}

/** `0.05` or `5%`. A bare `1` could be either, so the larger reading needs its sign. */
export function share(text: string): number {
  const isPercent = text.endsWith("%");
  const value = isPercent ? amount(text.slice(0, -1)) / 100 : amount(text);
  if (value < 1 || (isPercent && value === 1)) return value;
  throw new InvalidArgumentError("Give a share below 1, such as 0.05, or a percentage, such as 5%.");
}

/** `500ms`, `5s` or a bare number of milliseconds. It is capped because a timer set past 24 days fires at once. */
export function durationMs(text: string): number {
  const [, number, unit] = /^(\d+(?:\.\d+)?)(ms|s)?$/.exec(text) ?? [];
  const ms = Math.round(Number(number) * (unit === "s" ? 1000 : 1));
  if (ms <= DAY_MS) return ms;
  throw new InvalidArgumentError("Give a duration of at most a day, such as 500ms or 5s.");
}

export function projectOption(): Option {
  return new Option("--project <folder>", "the folder with rig.yaml and routes/ (default: ./modelrig)");
}

export function stateDirOption(): Option {
  return new Option(
    "--state-dir <folder>",
    "the folder that holds modelrig.db (default: .modelrig, beside the project)",
  );
}

export function formatOption(formats: readonly string[] = ["text", "json"]): Option {
  return new Option("--format <format>", "what to print").choices(formats).default("text");
}
