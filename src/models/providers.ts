/** Light to import: `validate` reads it. */
export const PROVIDER_NAMES: readonly string[] = [
  "anthropic",
  "openai",
  "gemini",
  "deepseek",
  "grok",
  "deepinfra",
  "fireworks",
  "ollama",
];
