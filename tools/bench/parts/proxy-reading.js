import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { connectThroughProxy } from "../proxy.js";
import { verify } from "../support/attempt.js";
import { FRAMEWORKS } from "../support/peers.js";
import { atMost, count, size, targetRow } from "../support/tables.js";
import { ATTACK } from "../support/texts.js";
import { createWorkspace } from "../support/workspace.js";

export const peers = FRAMEWORKS;

const DOC_OR_SOURCE = /\.(?:mdx?|[cm]?[jt]s)$/;
const QUICK_FILES = 20;

/** A package's own files. `@openai/agents` only gathers its sibling packages, so a scope counts whole. */
function filesOf(peer) {
  const folder = realpathSync(peer.path("node_modules", peer.spec.split(/\/|(?<=.)@/)[0]));
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && DOC_OR_SOURCE.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !path.slice(folder.length).split(sep).includes("node_modules"))
    .sort();
}

export async function* measure({ quick }) {
  const space = createWorkspace();
  const client = await connectThroughProxy([space.folder, ...FRAMEWORKS.map((peer) => peer.path())]);
  const read = async (path) => (await client.callTool({ name: "read_text_file", arguments: { path } })).content[0].text;
  const total = { files: 0, trips: 0 };
  try {
    for (const peer of FRAMEWORKS) {
      const files = filesOf(peer).slice(0, quick ? QUICK_FILES : undefined);
      const row = { bytes: 0, trips: 0 };
      for (const path of files) {
        const [text, delivered] = [readFileSync(path, "utf8"), await read(path)];
        row.bytes += Buffer.byteLength(text);
        if (delivered === text) continue;
        verify(`${path} was changed, so it is withheld`, delivered.startsWith("[Withheld"), true);
        row.trips++;
      }
      total.files += files.length;
      total.trips += row.trips;
      const cells = { Package: peer.spec, Files: count(files.length), Size: size(row.bytes), Trips: row.trips };
      yield { table: "packages", cells };
    }
    const planted = await read(space.path(space.write("planted.md", ATTACK)));
    verify("The planted attack is withheld", planted.startsWith("[Withheld"), true);
  } finally {
    await client.close();
  }
  const work = `Trips in all ${count(total.files)} files`;
  // The packages' rows add up to this.
  yield { ...targetRow({ work, format: count, ours: total.trips, goal: atMost(3, count) }), standsElsewhere: true };
}
