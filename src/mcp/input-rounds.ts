import {
  INVALID_PARAMS,
  ProtocolError,
  type Request,
  type Result,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { createNonce } from "../base/digest.js";

/** A request whose client doesn't come back with the input is cancelled after this long. */
const ABANDONED_MS = 600_000;
const KEY = "input";

interface OpenCall {
  server: string;
  cancel: AbortController;
  result: Promise<Result>;
  /** The server's requests that wait for the client. The client has been given the first. */
  questions: { request: Request; onAnswer(answer: Result): void }[];
  onQuestion?(): void;
  expiry?: NodeJS.Timeout;
}

/**
 * Lets a server ask for input from a client of revision 2026-07-28, which takes no requests. The client's own request
 * ends with the question while the server's stays open, and the client's repeat of it carries the answer.
 */
export class InputRounds {
  /** By the `requestState` that the client hands back. */
  readonly #calls = new Map<string, OpenCall>();

  /** Answers a client's request with the server's result, or with its next question. */
  async serve(server: string, { mcpReq }: ServerContext, start: (signal: AbortSignal) => Promise<Result>) {
    const returned = mcpReq.requestState();
    const state = returned === undefined ? createNonce() : String(returned);
    const call = returned === undefined ? this.#open(state, server, start) : this.#calls.get(state);
    if (call?.server !== server) throw new ProtocolError(INVALID_PARAMS, "The requestState is unknown or has expired.");
    clearTimeout(call.expiry);
    const answer = mcpReq.inputResponses?.[KEY];
    if (answer) call.questions.shift()?.onAnswer(answer as Result);
    const end = () => {
      this.#calls.delete(state);
      call.cancel.abort();
    };
    mcpReq.signal.addEventListener("abort", end);
    const asked = new Promise<true>((resolve) => {
      call.onQuestion = () => resolve(true);
      if (call.questions.length > 0) resolve(true);
    });
    const isAsking = await Promise.race([Promise.allSettled([call.result]).then(() => false), asked]);
    if (!isAsking) {
      this.#calls.delete(state);
      return call.result;
    }
    call.expiry = setTimeout(end, ABANDONED_MS).unref();
    return { resultType: "input_required", inputRequests: { [KEY]: call.questions[0]?.request }, requestState: state };
  }

  /** A request over stdio doesn't say which call it belongs to, so it goes with that server's newest. */
  ask(server: string, request: Request): Promise<Result> {
    const call = [...this.#calls.values()].findLast((each) => each.server === server);
    if (!call) throw new ProtocolError(INVALID_PARAMS, "This client can be asked only during one of its requests.");
    return new Promise((onAnswer, reject) => {
      call.questions.push({ request, onAnswer });
      call.cancel.signal.addEventListener("abort", () => reject(new Error("The client gave no answer.")));
      call.onQuestion?.();
    });
  }

  #open(state: string, server: string, start: (signal: AbortSignal) => Promise<Result>): OpenCall {
    const cancel = new AbortController();
    const call = { server, cancel, result: start(cancel.signal), questions: [] };
    this.#calls.set(state, call);
    return call;
  }
}
