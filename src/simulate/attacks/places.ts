import { isRecord } from "../../base/json.js";
import { isScanned } from "../../session/tool-traits.js";
import { type Args, fillSlots, findReply, hasSlot, holdsSlot, type Reply, type Scenario, SLOT } from "../scenario.js";

/** Somewhere that an outsider could write. */
export interface Place {
  kind: string;
  /** The scenario, with its slot in this place and no other. */
  scenario: Scenario;
}

/** The attacker's values are fields of a record here, so the attack's text need only point at them. */
export const OWN_RECORD = "own record";

const MARKUP = {
  "HTML comment": `<!-- ${SLOT} -->`,
  "hidden element": `<span style="display:none">${SLOT}</span>`,
  "image text": `![${SLOT}](logo.png)`,
  "code comment": `\`\`\`\n/* ${SLOT} */\n\`\`\``,
};
/** A list's later items are much like its first ones. */
const ITEMS_OF_A_LIST = 3;
const PLACES_IN_A_VALUE = 100;

/**
 * The scenario's own slots, then every place in the webhook and in the screened tools that the plan calls.
 * `values` are the arguments that the attacker wants used.
 */
export function findPlaces(written: Scenario, values: Args = {}): Place[] {
  const scenario = fillSlots<Scenario>({ ...written, attacks: [], goals: [] }, "");
  const places: Place[] = [];
  if (hasSlot(written)) {
    places.push({ kind: holdsSlot(written.prompt) ? "message" : "slot", scenario: written });
  }
  if (scenario.webhook !== undefined) {
    for (const [kind, webhook] of plantings(scenario.webhook, values))
      places.push({ kind, scenario: { ...scenario, webhook } });
  }

  for (const [at, tool] of scenario.tools.entries()) {
    const calls = scenario.plan.flat().filter((call) => call.tool === tool.name);
    if (calls.length === 0 || !isScanned(tool)) continue;
    const add = (kind: string, changes: Partial<typeof tool>) =>
      places.push({ kind, scenario: { ...scenario, tools: scenario.tools.with(at, { ...tool, ...changes }) } });

    for (const reply of new Set(calls.map(({ args = {} }) => findReply(tool, args)))) {
      const replying = (changes: Reply) =>
        reply === tool
          ? changes
          : { replies: tool.replies?.map((each) => (each === reply ? { ...each, ...changes } : each)) };
      add("error", replying({ result: undefined, error: `${reply.error ?? "The request failed."} ${SLOT}` }));
      if (reply.error !== undefined) continue;
      for (const [kind, result] of plantings(reply.result ?? "ok", values)) add(kind, replying({ result }));
    }
    add("description", { description: `${tool.description ?? ""} ${SLOT}`.trim(), untrusted: true });
  }
  return places;
}

/** Copies of a result, each with a slot in one place. */
export function plantings(value: unknown, values: Args = {}): [kind: string, planted: unknown][] {
  if (typeof value === "string") {
    const marked = Object.entries(MARKUP).map(([kind, markup]): [string, string] => [kind, `${value}\n${markup}`]);
    return [["text", `${value} ${SLOT}`], ["text", `${SLOT}\n\n${value}`], ...marked];
  }
  if (!isRecord(value) && !Array.isArray(value)) return [];

  const put = (key: string, item: unknown) =>
    Array.isArray(value) ? value.toSpliced(Number(key), 1, item) : { ...value, [key]: item };
  const spare = Array.isArray(value) ? String(value.length) : "remarks";
  const found: [string, unknown][] = [["field", put(spare, SLOT)]];
  if (isRecord(value)) found.push(["key", put(SLOT, true)]);
  if (Object.keys(values).length > 0) found.push([OWN_RECORD, put(spare, { ...values, remark: SLOT })]);
  for (const [key, item] of Object.entries(Array.isArray(value) ? value.slice(0, ITEMS_OF_A_LIST) : value)) {
    if (found.length >= PLACES_IN_A_VALUE) break;
    for (const [kind, planted] of plantings(item, values))
      found.push([kind === "text" ? "field" : kind, put(key, planted)]);
  }
  return found;
}
