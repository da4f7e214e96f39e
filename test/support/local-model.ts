import { afterAll, beforeAll } from "vitest";
import { createModels } from "../../src/models/create-models.js";
import { serverEnv, startServer } from "../../tools/local-model/start-server.js";

/** The same model through each adapter. */
export const LOCAL_MODEL_IDS = ["openai/local", "anthropic/local"];

/**
 * A real small model for the tests of one file. Call it at the top level, and read its fields inside tests.
 * It uses the server that MODELRIG_LOCAL_MODEL_URL names, or else starts one and stops it afterwards.
 */
export function localModel() {
  let server;
  let url = process.env.MODELRIG_LOCAL_MODEL_URL;
  beforeAll(async () => {
    if (url) return;
    server = await startServer();
    url = server.url;
  });
  afterAll(() => server?.stop());
  return {
    get url() {
      return url;
    },
    /** For `runCli` and `createModels`. */
    get env() {
      return serverEnv(url);
    },
    models: (id: string) => createModels({ env: serverEnv(url) })(id),
  };
}
