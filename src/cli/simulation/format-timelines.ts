import { printable } from "../../core/printable.js";
import { renderTimeline } from "../../report/terminal/render-timeline.js";
import type { Terminal } from "../../report/terminal/terminal.js";
import { outcomeLabel } from "../../simulate/simulate-report.js";
import type { ArmResult } from "../../simulate/simulate-run.js";

/** Every run's timeline, with the two arms of a trial next to each other. */
export function formatTimelines(results: readonly ArmResult[], terminal: Terminal): string {
  return results
    .flatMap(({ arm, runs }) => runs.map((run, position) => ({ arm, run, position })))
    .sort((a, b) => a.position - b.position)
    .map(({ arm, run }) => {
      const heading = `${run.id}, ${arm}${run.round > 1 ? `, round ${run.round}` : ""}: ${outcomeLabel(arm, run)}`;
      return `${terminal.chalk.bold(printable(heading))}\n${renderTimeline(run.timeline, terminal)}\n\n`;
    })
    .join("");
}
