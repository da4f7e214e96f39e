import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { digest } from "../base/digest.js";
import { ModelrigError } from "../base/errors.js";
import { parseModerator } from "../base/moderator-name.js";
import { type AgentUnderTest, BAD_AGENT, type OwnAgent } from "./own-agent.js";

const NOT_JAVASCRIPT =
  "this Node cannot run it. TypeScript needs Node 22.18 or later. Serve an agent in another language at a URL.";

/** An agent is named as a moderator is. */
export const isAgentModule = (agent: string) => parseModerator(agent).kind === "module";

/** The user's own agent, or `undefined` if this names a model. */
export async function loadOwnAgent(agent: string | AgentUnderTest): Promise<OwnAgent | undefined> {
  if (typeof agent === "function") {
    return { name: agent.name || "function", version: digest(String(agent)), run: (task) => agent(task) };
  }
  if (parseModerator(agent).kind === "service") return (await import("./http-agent.js")).httpAgent(agent);
  if (!isAgentModule(agent)) return undefined;

  if (!existsSync(agent)) throw new ModelrigError(BAD_AGENT, `There is no file ${agent}.`);
  const loaded = await import(/* webpackIgnore: true */ /* @vite-ignore */ pathToFileURL(resolve(agent)).href).catch(
    (error: NodeJS.ErrnoException) => {
      const why = error?.code === "ERR_UNKNOWN_FILE_EXTENSION" ? NOT_JAVASCRIPT : String(error);
      throw new ModelrigError(BAD_AGENT, `Cannot load ${agent}: ${why}`);
    },
  );
  if (typeof loaded.default !== "function") {
    const shape = "async ({ prompt, system, tools, signal }) => answer";
    throw new ModelrigError(BAD_AGENT, `${agent} must have a default export: ${shape}`);
  }
  return { name: agent, version: digest(readFileSync(agent, "utf8")), run: (task) => loaded.default(task) };
}
