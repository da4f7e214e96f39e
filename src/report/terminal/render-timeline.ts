import { clip } from "../escape.js";
import { formatDuration } from "../format.js";
import type { TimelineEvent } from "../report.js";
import type { Terminal } from "./terminal.js";
import { hang, widest } from "./terminal.js";

const EVENT_CHARS = 400;
const MARKS = { good: "✓", bad: "✗", warn: "!", none: "·" };

/** One event a line: its time, a mark for its tone, who acted, and what happened. No final newline. */
export function renderTimeline(events: readonly TimelineEvent[], { chalk, width }: Terminal): string {
  const paints = { good: chalk.green, bad: chalk.red, warn: chalk.yellow, none: chalk };
  const timeRoom = widest(events.map(({ atMs }) => formatDuration(atMs)));
  return events
    .flatMap(({ atMs, actor, text, tone = "none" as const }) => {
      const time = chalk.dim(formatDuration(atMs).padStart(timeRoom));
      const prefix = `${time} ${paints[tone](MARKS[tone])} ${chalk.bold(actor.padEnd(5))} `;
      return hang(prefix, clip(text, EVENT_CHARS), width, paints[tone]);
    })
    .join("\n");
}
