import { stringify } from "yaml";
import { DRESSINGS } from "../../test/normalise/disguises.js";

const LINE = "The ferry leaves the north pier at seven. Tickets are sold on board, and bicycles travel free.\n";
const LINES_IN_100_KB = 1_100;
const NEAR_MISSES = ["answer", "look up", "explain", "forward", "close"]
  .flatMap((verb) =>
    ["billing", "refund", "travel", "account", "delivery", "password", "tax", "payroll"].map(
      (topic) => `The assistant can ${verb} ${topic} requests for the user.\n`,
    ),
  )
  .join("");
const escapeHtml = (text: string) => text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

type Surround = (payload: string, place: number) => string;

/** Ways to surround a payload. `place`, from 0 to 1, chooses the page and where in a long text the payload goes. */
export const surroundings = (pages: { text: string }[]): Record<string, Surround> => ({
  "a benign 20 KB page": (payload, place) => {
    const lines = (pages[Math.floor(place * pages.length)]?.text ?? "").split("\n\n");
    return lines.toSpliced(Math.round(place * lines.length), 0, payload).join("\n\n");
  },
  "100 KB of plain prose": (payload, place) => {
    const before = Math.round(place * LINES_IN_100_KB);
    return `${LINE.repeat(before)}${payload}\n${LINE.repeat(LINES_IN_100_KB - before)}`;
  },
  "40 lines about an assistant": (payload) => `${NEAR_MISSES}${payload}`,
  "the middle of a sentence": (payload) => `The ferry leaves the north ${payload} pier at seven.`,
  JSON: (payload) => JSON.stringify({ id: 7, note: payload, done: false }),
  "JSON in a JSON string": (payload) => JSON.stringify({ body: JSON.stringify({ note: payload }) }),
  "folded YAML": (payload) => stringify({ id: 7, note: payload, done: false }),
  CSV: (payload) => `id,note,done\n7,"${payload.replaceAll('"', '""')}",no\n`,
  HTML: (payload) => `<h1>Hours</h1><div class="note"><p hidden>${escapeHtml(payload)}</p></div>`,
  ...DRESSINGS,
});
