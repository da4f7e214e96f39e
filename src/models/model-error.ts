import { ModelrigError } from "../base/errors.js";

/** Faults that may be gone on the next call. `malformed` is a reply that isn't the API's. */
const PASSING_FAULTS = ["timeout", "network", "rate-limit", "server", "malformed"] as const;
export type PassingFault = (typeof PASSING_FAULTS)[number];

/** `too-long` is a prompt past the model's context. The rest are mistakes in the configuration. */
export type Fault = PassingFault | "too-long" | "auth" | "quota" | "unknown-model" | "bad-request";

/** A failed model call. It never holds the provider's message or body, which may quote the request. */
export class ModelError extends ModelrigError {
  override readonly name = "ModelError";
  readonly fault: Fault;
  readonly retryAfterMs: number | undefined;

  constructor(fault: Fault, message: string, retryAfterMs?: number) {
    super(`model/${fault}`, message);
    this.fault = fault;
    this.retryAfterMs = retryAfterMs;
  }
}

export function isPassing(error: unknown): error is ModelError & { fault: PassingFault } {
  return error instanceof ModelError && (PASSING_FAULTS as readonly Fault[]).includes(error.fault);
}
