/** The whole environment of a measured program: none of the caller's keys or proxies, no telemetry, one thread. */
export const QUIET_ENV = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  NO_COLOR: "1",
  DO_NOT_TRACK: "1",
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  PYTHONDONTWRITEBYTECODE: "1",
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  PROMPTFOO_DISABLE_TELEMETRY: "1",
  PROMPTFOO_DISABLE_UPDATE: "1",
  PROMPTFOO_DISABLE_SHARING: "1",
  PROMPTFOO_DISABLE_REMOTE_GENERATION: "1",
};

/** The same command, in a network namespace that has loopback and nothing else. */
export const offline = (command) => ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...command];
