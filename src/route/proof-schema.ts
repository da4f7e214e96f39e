export const PROOF_VERSION = 1;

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
