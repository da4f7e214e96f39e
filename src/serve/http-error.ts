import type { ContentfulStatusCode as Status } from "hono/utils/http-status";
import { ModelrigError } from "../base/errors.js";
import { RouteError } from "../run/route-error.js";
import type { FailureKind, RunMeta } from "../store/inference.js";

/** A request that is refused. Like every error here, it quotes nothing that the caller sent. */
export class HttpError extends ModelrigError {
  readonly status: Status;

  constructor(status: Status, code: string, message: string) {
    super(`serve/${code}`, message);
    this.status = status;
  }
}

const STATUS_OF_KIND: Record<FailureKind, Status> = {
  blocked: 422,
  canary_leaked: 422,
  quarantined: 422,
  refusal: 422,
  too_long: 413,
  schema_invalid: 502,
  misconfigured: 500,
  invariant_violation: 503,
  provider_unavailable: 503,
  search_unavailable: 503,
};

const STATUS_OF_CODE: Record<string, Status> = {
  "route/invalid-input": 400,
  "route/invalid-variable": 400,
  "route/missing-variable": 400,
  "route/undeclared-variable": 400,
  "route/no-search": 400,
  "route/too-large": 413,
};

interface ErrorReply {
  status: Status;
  body: { error: { code: string; kind?: FailureKind; message: string }; meta?: RunMeta };
}

export function errorReply(error: unknown): ErrorReply {
  if (error instanceof RouteError) {
    const { kind, code, message, meta } = error;
    return { status: STATUS_OF_KIND[kind], body: { error: { code, kind, message }, meta } };
  }
  // An unforeseen error's message may quote screened text.
  const { code, message } =
    error instanceof ModelrigError ? error : { code: "serve/internal", message: "The request failed unexpectedly." };
  const status = error instanceof HttpError ? error.status : (STATUS_OF_CODE[code] ?? 500);
  return { status, body: { error: { code, message } } };
}
