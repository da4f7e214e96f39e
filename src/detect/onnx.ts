// Runs text encoders in the ONNX format. The runtime is WebAssembly, so it is the same on every platform, installs
// with no script or download, and has no telemetry.
import { readFile } from "node:fs/promises";
import { isMainThread } from "node:worker_threads";
import type { InferenceSession } from "onnxruntime-web";
import { ModelrigError } from "../base/errors.js";
import { importPeer } from "../base/package-path.js";
import { threadPool } from "../base/threads.js";

export interface Inference {
  /** The model's file. It is loaded on first use, and kept. */
  file: string;
  /** One sequence of token ids. */
  tokens: readonly number[];
}

/** Loading takes about a second, so the thread outlives a pause in the traffic. */
const IDLE_MS = 600_000;
const inferInThread = threadPool<Inference, Float32Array>("dist/detect/onnx.worker.js", 1, IDLE_MS);

/** The model's first output, flattened. The main thread never waits on the model. */
export function infer(inference: Inference): Promise<Float32Array> {
  return isMainThread ? inferInThread(inference) : inferHere(inference);
}

let runtime: Promise<typeof import("onnxruntime-web")> | undefined;
const sessions = new Map<string, InferenceSession>();

export async function inferHere({ file, tokens }: Inference): Promise<Float32Array> {
  // The runtime finds its WebAssembly beside its own file, so it must stay out of an application's bundle.
  runtime ??= importPeer("onnxruntime-web", "A model in the ONNX format");
  const { env, InferenceSession, Tensor } = await runtime;
  let session = sessions.get(file);
  if (!session) {
    env.wasm.numThreads = 1;
    try {
      session = await InferenceSession.create(await readFile(file), { logSeverityLevel: 4 });
    } catch (error) {
      throw new ModelrigError(
        "detect/weights",
        `${file} cannot be loaded as an ONNX model: ${(error as Error).message ?? error}`,
      );
    }
    sessions.set(file, session);
  }
  const valuesOf = (name: string) =>
    BigInt64Array.from(tokens, (token) =>
      name === "attention_mask" ? 1n : name === "token_type_ids" ? 0n : BigInt(token),
    );
  const feeds = session.inputNames.map((name) => [name, new Tensor("int64", valuesOf(name), [1, tokens.length])]);
  const [output] = Object.values(await session.run(Object.fromEntries(feeds)));
  if (!(output?.data instanceof Float32Array) || !output.data.every(Number.isFinite)) {
    throw new ModelrigError("detect/no-score", `${file} gave no score: reinstall it.`);
  }
  return output.data;
}
