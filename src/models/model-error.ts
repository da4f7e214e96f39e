import { ModelrigError } from "../base/errors.js";

/** Faults that may be gone on the next call. `malformed` is a reply that isn't the API's. */
const TRANSIENT_FAULTS = ["timeout", "network", "rate-limit", "server", "malformed"] as const;
export type TransientFault = (typeof TRANSIENT_FAULTS)[number];

/** `too-long` is a prompt past the model's context. The rest are mistakes in the configuration. */
export type Fault = TransientFault | "too-long" | "auth" | "quota" | "unknown-model" | "bad-request";

/** A failed model call. It never holds the provider's message or body, which may quote the request. */
export class ModelError extends ModelrigError {
  override readonly name = "ModelError";
  readonly fault: Fault;
  readonly retryAfterMs: number | undefined;
  /** False when the provider said that the same call would only fail again. */
  readonly mayRetry: boolean;

  constructor(fault: Fault, message: string, retryAfterMs?: number, mayRetry = true) {
    super(`model/${fault}`, message);
    this.fault = fault;
    this.retryAfterMs = retryAfterMs;
    this.mayRetry = mayRetry;
  }
}

export function isTransient(error: unknown): error is ModelError & { fault: TransientFault } {
  return error instanceof ModelError && (TRANSIENT_FAULTS as readonly Fault[]).includes(error.fault);
}
