/** The work's result, or the Error that stopped it. Tables print an Error as "not measured", with its cause. */
export async function attempt(work) {
  try {
    return await work();
  } catch (error) {
    return error instanceof Error ? error : new Error(String(error));
  }
}

export const failed = (value) => value instanceof Error;

/** Reads a figure from a result, and passes a failure on. */
export const figure = (result, read) => (failed(result) ? result : read(result));

/** A contender that skipped some of its work gets no figure. */
export function verify(what, found, expected) {
  if (found !== expected) throw new Error(`${what}: expected ${expected}, found ${found}`);
}
