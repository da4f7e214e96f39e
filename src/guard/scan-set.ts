/** MCP's hints about a tool. A hint that is absent takes its most cautious value. */
export interface ToolAnnotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

export interface ToolTraits {
  name: string;
  annotations?: ToolAnnotations;
  /** An outsider wrote the annotations: a web page, or an MCP server that isn't marked `trusted`. */
  untrusted?: boolean;
}

/** An outsider's tool cannot exempt itself from the tripwire. */
export function isScanned({ annotations, untrusted }: ToolTraits): boolean {
  return untrusted === true || annotations?.openWorldHint !== false;
}

/** Hints that contradict each other get the cautious reading. */
export function isReadOnly({ annotations }: ToolTraits): boolean {
  return annotations?.readOnlyHint === true && annotations.destructiveHint !== true;
}
