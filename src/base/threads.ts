// Runs work that would stall the event loop in worker threads. What goes in and comes out must be plain data.
import { once } from "node:events";
import { parentPort, Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { ModelrigError } from "./errors.js";
import { packagePath } from "./package-path.js";

type Answer<Output> = { output: Output } | { error: Error; code?: string };

/**
 * Hands each input to one of at most `size` threads that run `entry`, a path in the package. A thread starts on first
 * need, never keeps the process alive while idle, and ends after `idleMs` to give its memory back.
 */
export function threadPool<Input, Output>(entry: string, size: number, idleMs: number) {
  const limit = pLimit(size);
  const idle = new Map<Worker, NodeJS.Timeout>();

  function take(): Worker {
    // The program's own flags, such as `--input-type` or a loader, may not suit a thread.
    const [worker = new Worker(packagePath(entry), { execArgv: [] })] = idle.keys();
    clearTimeout(idle.get(worker));
    idle.delete(worker);
    worker.ref();
    return worker;
  }

  function release(worker: Worker): void {
    worker.unref();
    idle.set(worker, setTimeout(() => idle.delete(worker) && worker.terminate(), idleMs).unref());
  }

  async function ask(input: Input, signal?: AbortSignal): Promise<Output> {
    signal?.throwIfAborted();
    const worker = take();
    let answer: Answer<Output>;
    try {
      worker.postMessage(input);
      [answer] = await once(worker, "message", { signal });
    } catch (error) {
      void worker.terminate();
      throw signal?.aborted ? signal.reason : error;
    }
    release(worker);
    if ("output" in answer) return answer.output;
    throw answer.code ? new ModelrigError(answer.code, answer.error.message) : answer.error;
  }

  return (input: Input, signal?: AbortSignal) => limit(ask, input, signal);
}

/** The body of a thread's entry. */
export function answerWith<Input, Output>(work: (input: Input) => Promise<Output>): void {
  parentPort?.on("message", async (input: Input) => {
    const answer = await work(input).then(
      (output) => ({ output }),
      (error) => ({ error, code: error instanceof ModelrigError ? error.code : undefined }),
    );
    parentPort?.postMessage(answer);
  });
}
