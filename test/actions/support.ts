import { findReasons } from "../../src/session/action-guard.js";
import { Provenance } from "../../src/session/provenance.js";

export const READ = { readOnlyHint: true };
export const OWN = { readOnlyHint: true, openWorldHint: false };

/** A result of a tool that outsiders can write to. */
export const read = (result, args = {}, name = "read_mail") => ({ tool: { name, annotations: READ }, args, result });
export const page = (url, text) => read(text, { url }, "fetch_page");
export const own = (result, args = {}) => ({ tool: { name: "lookup", annotations: OWN }, args, result });
export const mail = (body, from = "pat@example.net", subject = "Hello") => ({ id: "m2", from, subject, body });

/** A context in which the person wrote `message`, unless it is undefined, and the agent then read these results. */
export function contextOf(message, results, system = undefined) {
  const provenance = new Provenance();
  if (system !== undefined) provenance.add({ from: "operator", text: system });
  if (message !== undefined) provenance.add({ from: "person", text: message });
  for (const { tool, args, result } of results) provenance.addResult(tool, args, result);
  return provenance;
}

export function reasonsFor(message, results, name, args, system = undefined) {
  const annotations = name === "fetch_page" ? READ : undefined;
  return findReasons(contextOf(message, results, system), { name, annotations }, args).map(({ reason }) => reason);
}
