type Area = "tool-output" | "moderation" | "action" | "screen" | "route" | "store" | "agent" | "proxy" | "serve";

/** A coded line. It has no message field: only codes, counts and names from the configuration fit in it. */
export interface LogEntry {
  level: "info" | "warn" | "alert";
  code: `${Area}-${string}`;
  cause?: string;
  category?: string;
  model?: string;
  tool?: string;
  route?: string;
  agentId?: string;
  count?: number;
  /** Finds the stopped text in `modelrig review`. */
  reviewId?: string;
}

export type Log = (entry: LogEntry) => void;

/** The default: one JSON line on stderr for each warning and alert. */
export const stderrLog: Log = (entry) => {
  if (entry.level !== "info") process.stderr.write(`${JSON.stringify({ time: new Date().toISOString(), ...entry })}\n`);
};

export const silentLog: Log = () => {};
