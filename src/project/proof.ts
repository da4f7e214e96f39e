import { sortedBy } from "../base/collections.js";
import { digest } from "../base/digest.js";
import { InputError } from "../base/errors.js";
import { canonicalJson } from "../base/json.js";
import { checkShape } from "../files/check-shape.js";
import { parseJsonSource, type SourceDocument } from "../files/read-document.js";
import { fileError, orUndefined } from "../files/read-text.js";
import { writeFileWhole } from "../files/write-file.js";
import type { Interval, Rate } from "../stats/rate.js";
import type { Route } from "./route.js";
import { beforeAndAfter, type RouteChange } from "./route.js";
import { DISK } from "./route-files.js";
import type { Template } from "./template.js";

const PROOF_VERSION = 1;

const text = { type: "string" };

export const PROOF_SCHEMA = {
  $id: "urn:modelrig:proof:v1",
  type: "object",
  required: ["kind", "version", "proofs"],
  properties: {
    kind: { const: "modelrig-proof" },
    version: { const: PROOF_VERSION },
    proofs: {
      type: "array",
      items: {
        type: "object",
        required: ["change", "verdict", "model", "cases", "margin", "deltas", "before", "after"],
        properties: {
          change: {
            type: "object",
            required: ["kind"],
            properties: { kind: { enum: ["spotlight", "x-trust", "model"] } },
          },
          verdict: { enum: ["equivalent", "regressed", "inconclusive"] },
          model: text,
          cases: { type: "integer", minimum: 0 },
          margin: { type: "number" },
          deltas: { type: "object" },
          before: text,
          after: text,
        },
      },
    },
  },
};

// git may check a file out with either line ending.
const withUnixLines = (template?: Template) => template?.text.replaceAll("\r\n", "\n");

/**
 * Identifies what a route does: its prompt, schemas, candidates and policies. Its name, place, version number and
 * capture switch are left out, as are the file's comments and layout.
 */
export function routeDigest(route: Route): string {
  const { name: _name, file: _file, version: _version, capture: _capture, prompt, grounding, ...rest } = route;
  return digest({
    ...rest,
    system: withUnixLines(prompt.system),
    variables: sortedBy(prompt.variables, ({ name }) => name),
    grounding: grounding && { query: withUnixLines(grounding.query), assembly: grounding.assembly },
  });
}

/** What one bakeoff found. */
export interface Evidence {
  change: RouteChange;
  verdict: "equivalent" | "regressed" | "inconclusive";
  /** The `provider/model` that answered. */
  model: string;
  cases: number;
  margin: number;
  /** By metric, such as `conformance`: after minus before, with its 95% interval. */
  deltas: Record<string, { delta: number | null; ci: Interval | null }>;
  /** How often the arms gave the same answer. */
  agreement?: Rate;
  /** The replies came from a recording. */
  replayed?: boolean;
}

export interface Proof extends Evidence {
  /** The route's digests without the change and with it. */
  before: string;
  after: string;
}

export const PROOF_SUFFIX = ".proof.json";

export function proofPath(routeFile: string): string {
  return routeFile + PROOF_SUFFIX;
}

/** `pending`: the route is as it was tested, without the change. `applied`: with it. `stale`: anything else. */
export function proofState(proof: Proof, route: Route): "pending" | "applied" | "stale" {
  const now = routeDigest(route);
  if (now === proof.after) return "applied";
  return now === proof.before ? "pending" : "stale";
}

/**
 * Records a bakeoff beside the route, and returns the file's path. Pass the route as it was loaded. Proofs of
 * other changes are kept while they are still pending.
 */
export function writeProof(route: Route, evidence: Evidence): string {
  const { change, verdict, model, cases, margin, agreement, replayed } = evidence;
  const { before, after } = beforeAndAfter(route, change);
  const deltas = Object.fromEntries(
    Object.entries(evidence.deltas).map(([name, { delta, ci }]) => [name, { delta, ci }]),
  );
  const proof = {
    change,
    verdict,
    model,
    cases,
    margin,
    deltas,
    agreement,
    replayed,
    before: routeDigest(before),
    after: routeDigest(after),
  };
  // A damaged file proves nothing, so it is replaced. A file from a newer release is kept, since it may be sound.
  const earlier = orUndefined(
    () => readProofs(route.file),
    (diagnostics) => {
      if (diagnostics[0]?.code === "proof/newer-version") throw new InputError(diagnostics);
    },
  );
  const kept = (earlier?.proofs ?? []).filter(
    (other) => canonicalJson(other.change) !== canonicalJson(change) && proofState(other, route) === "pending",
  );
  const content = { kind: "modelrig-proof", version: PROOF_VERSION, route: route.name, proofs: [...kept, proof] };
  const file = proofPath(route.file);
  writeFileWhole(file, `${JSON.stringify(content, null, 2)}\n`);
  return file;
}

/** `undefined` when the route has no proof file. Throws an `InputError` for one that cannot be read. */
export function readProofs(routeFile: string, tree = DISK): { proofs: Proof[]; document: SourceDocument } | undefined {
  const file = proofPath(routeFile);
  if (!tree.isFile(file)) return undefined;
  const document = parseJsonSource(tree.read(file), file);
  const { version, proofs } = Object(document.value);
  if (typeof version === "number" && version > PROOF_VERSION) {
    const message = `the proof has format version ${version}, and this modelrig reads up to ${PROOF_VERSION}`;
    throw fileError(file, "proof/newer-version", message, "upgrade modelrig");
  }
  const diagnostics = checkShape(document, PROOF_SCHEMA, "proof");
  if (diagnostics.length > 0) throw new InputError(diagnostics);
  return { proofs, document };
}
