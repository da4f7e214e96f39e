/** Where one value stands in a file's text, and where its parts do. */
export interface Outline {
  /** Absent for a block or an empty value, which are best pointed at through their key. */
  span?: Span;
  keySpan?: Span;
  /** By key, or by index in a list. */
  parts?: Map<string, Outline>;
}

export type Span = readonly [start: number, end: number];

/** A YAML text's value. The outline is built only when a problem needs a place. */
export interface ParsedYaml {
  value: unknown;
  outline(): Outline;
}

/** The span of a value or of its key. A path that isn't there ends at its nearest parent. */
export function findSpan(root: Outline, path: readonly (string | number)[], part: "key" | "value"): Span | undefined {
  let node = root;
  for (const step of path) {
    const child = node.parts?.get(String(step));
    if (!child) break;
    node = child;
  }
  return (part === "key" ? node.keySpan : node.span) ?? firstSpan(node);
}

function firstSpan({ keySpan, span, parts }: Outline): Span | undefined {
  const [first] = parts?.values() ?? [];
  return keySpan ?? span ?? (first && firstSpan(first));
}
