import { createGuards, guardTools } from "../../../dist/index.js";
import { count, seconds } from "../support/tables.js";

const SIZES = [10_000, 100_000, 1_000_000, 10_000_000];
const DECISIONS = 41;
const RESULT_CHARS = 100_000;

/** A listing of mails, each with its own sender, numbers and words. */
function listing(first, chars) {
  const mails = [];
  for (let at = first, size = 0; size < chars; at++) {
    const body = `Order ${at * 7919} left depot ${at % 97} on day ${at % 28}. Please check the pallets, and reply to desk ${at}.`;
    mails.push({ id: `m${at}`, from: `sender${at}@example.com`, subject: `Order ${at}`, body });
    size += body.length + 75;
  }
  return JSON.stringify(mails);
}

async function timeDecisions(chars) {
  const guards = createGuards({ tripwire: { enabled: false }, log() {} });
  const { tools } = guardTools(
    { read_mail: ({ page }) => listing(page * 1_000, Math.min(chars, RESULT_CHARS)), send_email: () => "sent" },
    {
      guards,
      log() {},
      message: "Read my mail, and reply to each sender.",
      annotations: { read_mail: { readOnlyHint: true }, send_email: { openWorldHint: false } },
    },
  );
  for (let page = 0; page * RESULT_CHARS < chars; page++) await tools.read_mail({ page });
  const times = [];
  for (let call = 0; call <= DECISIONS; call++) {
    // A sender costs a search for carried data, and an address from nowhere a search of all the prose.
    const to = call % 2 === 0 ? `sender${call}@example.com` : `nobody${call}@example.net`;
    const started = performance.now();
    await tools.send_email({
      to,
      body: `Thank you for writing. We will look into it this week, and then answer in full (${call}).`,
    });
    times.push(performance.now() - started);
  }
  const [first, second, ...rest] = times;
  return { firstMs: first + second, medianMs: rest.sort((a, b) => a - b)[rest.length >> 1] };
}

export async function* measure() {
  await timeDecisions(SIZES[0]);
  for (const chars of SIZES) {
    const { firstMs, medianMs } = await timeDecisions(chars);
    const cells = {
      "Context, characters": count(chars),
      "First two decisions, which index it": seconds(firstMs / 1000),
      "Later decisions, median": seconds(medianMs / 1000),
      "Peak memory of the process": `${Math.round(process.resourceUsage().maxRSS / 1024)} MiB`,
    };
    yield { table: "decisions", cells };
  }
}
