/** What is wrong, why it matters and how to mend it. */
export interface Problem {
  /** `warning` is an advisory. */
  severity: "error" | "warning";
  /** Stable, as `area/name`. */
  code: string;
  message: string;
  why?: string;
  fix: string;
}

/** A problem at its place in a file. Lines and columns count from 1. */
export interface Diagnostic extends Problem {
  file: string;
  line: number;
  column?: number;
  length?: number;
  /** The source line. Absent for data files, whose lines may hold private text. */
  excerpt?: string;
}
