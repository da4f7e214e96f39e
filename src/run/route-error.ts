import { ModelrigError } from "../base/errors.js";
import type { FailureKind, RunMeta } from "../store/inference.js";

/** A route call that gave no result. Its message, fields and stack hold no content, so it is safe to log. */
export class RouteError extends ModelrigError {
  override readonly name = "RouteError";
  readonly kind: FailureKind;
  /** The receipt, attempts and usage up to the failure. */
  readonly meta: RunMeta;
  readonly #rejectedOutput: string | undefined;

  constructor({ kind, code = `route/${kind.replace("_", "-")}`, message, rejectedOutput }: Failure, meta: RunMeta) {
    super(code, message);
    this.kind = kind;
    this.meta = meta;
    this.#rejectedOutput = rejectedOutput;
  }

  /** The answer behind `schema_invalid`, `refusal` or `quarantined`. A method, so that logging the error never prints it. */
  rejectedOutput(): string | undefined {
    return this.#rejectedOutput;
  }
}

/** Thrown inside a run, and turned into a `RouteError` once the run's meta is known. */
export class Failure extends Error {
  readonly kind: FailureKind;
  readonly code: string | undefined;
  readonly rejectedOutput: string | undefined;

  constructor(kind: FailureKind, message: string, details: { code?: string; rejectedOutput?: string } = {}) {
    super(message);
    this.kind = kind;
    this.code = details.code;
    this.rejectedOutput = details.rejectedOutput;
  }
}
