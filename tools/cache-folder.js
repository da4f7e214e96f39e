import { homedir } from "node:os";
import { join } from "node:path";

/** Where a model, a peer or another tool is installed, outside the repository. */
export const cacheFolder = (name) => join(process.env.MODELRIG_CACHE ?? join(homedir(), ".cache/modelrig"), name);
