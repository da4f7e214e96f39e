import { ModelrigError } from "../base/errors.js";
import { fileError } from "../files/read-text.js";
import { counted } from "./format.js";
import type { RunFile } from "./read-saved-run.js";
import type { RunKind, SavedRun } from "./report.js";

const LISTED_SHARDS = 10;

/** The whole run: a single unsharded file, or every shard of one run, once each and in any order. */
export function mergeShards(kind: RunKind<SavedRun>, files: readonly [RunFile, ...RunFile[]]): SavedRun {
  const [first] = files;
  if (files.length === 1 && first.run.shard === undefined) return first.run;

  const byIndex = new Map<number, RunFile>();
  for (const each of files) {
    const { file, run } = each;
    if (run.shard === undefined) {
      const fix = "give only the shards of one run; to compare two runs, use --baseline";
      throw fileError(file, "report/not-a-shard", "this is a whole run, so it cannot be merged with others", fix);
    }
    if (run.shard.plan !== first.run.shard?.plan || run.shard.count !== first.run.shard.count) {
      const fix = "run every shard with the same data, models, options and number of shards";
      throw fileError(file, "report/foreign-shard", `this shard and ${first.file} are from different runs`, fix);
    }
    const twin = byIndex.get(run.shard.index);
    if (twin) {
      const message = `this is shard ${run.shard.index}/${run.shard.count}, and so is ${twin.file}`;
      throw fileError(file, "report/repeated-shard", message, "give each shard once");
    }
    byIndex.set(run.shard.index, each);
  }

  const count = first.run.shard?.count ?? 0;
  if (byIndex.size < count) throw missingShards(byIndex, count);
  const { shard: _part, ...whole } = kind.merge([...byIndex].sort(([a], [b]) => a - b).map(([, { run }]) => run));
  return whole;
}

function missingShards(present: ReadonlyMap<number, RunFile>, count: number): ModelrigError {
  const missing: string[] = [];
  for (let index = 1; index <= count && missing.length < LISTED_SHARDS; index++) {
    if (!present.has(index)) missing.push(`${index}/${count}`);
  }
  const absent = count - present.size;
  const list = missing.join(", ") + (absent > missing.length ? ", …" : "");
  return new ModelrigError(
    "report/missing-shard",
    `The run lacks ${counted(absent, "shard")}: ${list}. Give every shard's file, since a part could pass where the whole fails.`,
  );
}
