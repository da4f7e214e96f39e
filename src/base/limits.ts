const MIB = 1024 * 1024;

/** Past these, input is refused with an error that names the limit. docs/limits.md lists them. */
export const LIMITS = {
  /** A JSON Lines, JSON, CSV or plain text file. */
  dataFileBytes: 256 * MIB,
  /** A YAML file, whose parser needs about a hundred times the file's size in memory. */
  yamlFileBytes: 4 * MIB,
  /** In one JSON text, counted before it is parsed. */
  jsonValues: 16_000_000,
  yamlAliases: 1_000,
  nestingDepth: 128,
  /** One text given to the detectors. */
  textChars: 64 * MIB,
} as const;
