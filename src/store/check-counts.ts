import { utcDay } from "./inference.js";
import type { Database } from "./open-database.js";

export interface CheckCount {
  guard: "tripwire" | "moderation" | "action guard";
  /** A verdict's outcome, or what became of a call, with its cause or reason. */
  outcome: string;
  /** Empty where the check named none. */
  tool: string;
  count: number;
}

const FLUSH_MS = 1_000;
const ADD = "INSERT INTO daily_checks VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count";

/** Daily counts of the guards' checks. They are added up in memory first, since a write costs more than most checks. */
export class CheckCounts {
  readonly #database: Database;
  readonly #write: (work: () => void) => void;
  readonly #unwritten = new Map<string, CheckCount & { day: number }>();
  #timer: NodeJS.Timeout | undefined;

  constructor(database: Database, write: (work: () => void) => void) {
    this.#database = database;
    this.#write = write;
  }

  add(check: Omit<CheckCount, "count">): void {
    const day = utcDay(Date.now());
    const key = JSON.stringify([day, check]);
    this.#unwritten.set(key, { ...check, day, count: (this.#unwritten.get(key)?.count ?? 0) + 1 });
    this.#timer ??= setTimeout(() => this.flush(), FLUSH_MS).unref();
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unwritten.size === 0) return;
    try {
      this.#write(() => {
        for (const { day, guard, outcome, tool, count } of this.#unwritten.values())
          this.#database.run(ADD, day, guard, outcome, tool, count);
      });
      this.#unwritten.clear();
    } catch {
      // A full disk must not stop the guards. The counts wait for the next flush.
    }
  }

  read(days: number): CheckCount[] {
    return this.#database.all(
      "SELECT guard, outcome, tool, sum(count) AS count FROM daily_checks WHERE day > ? GROUP BY 1, 2, 3 ORDER BY 4 DESC",
      utcDay(Date.now()) - days,
    );
  }
}
