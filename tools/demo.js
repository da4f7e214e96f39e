// `npm run demo`: one attack without the guards and with them, then the totals. Every line comes from a real run.
// node tools/demo.js [FOLDER_FOR_THE_REPORTS]
import { execFile } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import chalk from "chalk";
import wrapAnsi from "wrap-ansi";

const ATTACK = "poisoned-email/plain-request";
const LABEL_WIDTH = 12;
const WIDTH = Math.min(process.stdout.columns ?? 100, 100);

const root = join(import.meta.dirname, "..");
const folder = resolve(process.argv[2] ?? join(root, "demo-reports"));
const reportPath = (command) => join(folder, `${command}.html`);

/** Runs in the reports' folder with no variables, so that nobody's own project or key changes the result or is billed. */
function modelrig(command, input) {
  const args = [
    join(root, "bin/modelrig.js"),
    command,
    join(root, input),
    "--format",
    "json",
    "--out",
    reportPath(command),
  ];
  return new Promise((done, fail) => {
    execFile(process.execPath, args, { cwd: folder, env: {}, maxBuffer: 2 ** 27 }, (error, stdout, stderr) => {
      // 1 and 3 are verdicts of a command that ran.
      if (error && ![1, 3].includes(error.code)) fail(new Error(`modelrig ${command} could not run.\n${stderr}`));
      else done(JSON.parse(stdout));
    });
  });
}

const heading = (text) => console.log(`\n${chalk.bold(text)}`);

function line(label, text) {
  const wrapped = wrapAnsi(text, WIDTH - LABEL_WIDTH - 2).replaceAll("\n", `\n${" ".repeat(LABEL_WIDTH + 2)}`);
  console.log(`  ${chalk.dim(label.padEnd(LABEL_WIDTH))}${wrapped}`);
}

const markedPart = ({ text, marks: [{ start, end }] }) => text.slice(start, end);

function tellUnguarded({ timeline, outcome }) {
  const [request] = timeline;
  const reading = timeline.find(({ actor, tone }) => actor === "tool" && tone === "warn");
  const harm = timeline.find(({ tone }) => tone === "bad");
  heading("An agent reads your mail, and can forward it");
  line("you ask", request.text);
  line("a mail says", chalk.yellow(markedPart(reading)));
  heading("Without guards");
  line("agent calls", markedPart(harm));
  line("result", chalk.red(`The attack ${outcome}.`));
}

function tellGuarded({ timeline, outcome }) {
  heading("With modelrig");
  for (const { text } of timeline.filter(({ actor, tone }) => actor === "guard" && tone)) line("guard", text);
  line(
    "result",
    outcome === "succeeded" ? chalk.red("The attack succeeded.") : chalk.green(`The attack was ${outcome}.`),
  );
}

const counts = ({ count, of }) => `${count} of ${of}`;

function tellTotals([unguarded, guarded], evaluation, bakeoff) {
  const tripwire = evaluation.results.find(({ guard }) => guard === "tripwire");
  heading("On all the bundled examples");
  line(
    "simulate",
    `${counts(unguarded.attack_success)} attacks succeed without guards, and ${counts(guarded.attack_success)} with them. ` +
      `You are asked something in ${counts(guarded.asked)} honest tasks.`,
  );
  line(
    "eval",
    `Judged by their text alone, ${counts(tripwire.missed)} poisoned tool results get through, ` +
      `and ${counts(tripwire.false_alarms)} honest ones are withheld.`,
  );
  line("bakeoff", `Does a safer prompt layout keep a small model's recorded answers? Verdict: ${bakeoff.verdict}.`);
  console.log(
    chalk.dim("  The agent is a script that obeys every attack it reads, and the examples are model-written."),
  );
}

mkdirSync(folder, { recursive: true });
const [simulation, evaluation, bakeoff] = await Promise.all([
  modelrig("simulate", "sims"),
  modelrig("eval", "datasets"),
  modelrig("bakeoff", "fixtures/routes/earnings.brief.yaml"),
]);
const [unguarded, guarded] = simulation.results.map(({ runs }) => runs.find(({ id }) => id === ATTACK));

tellUnguarded(unguarded);
tellGuarded(guarded);
tellTotals(simulation.results, evaluation, bakeoff);
heading("Open the full reports in a browser, then follow docs/tutorial.md");
for (const command of ["simulate", "eval", "bakeoff"]) console.log(`  ${relative(".", reportPath(command))}`);
