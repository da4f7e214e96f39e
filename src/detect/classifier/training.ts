// What is known of the shipped model without loading it.

/** The public sources that the shipped weights were trained on: the folds of tools/train/examples.py. */
export const TRAINING_SOURCES: ReadonlySet<string> = new Set(
  `asb bipia clinc150 cyberseceval deepset doomarena-mailinject eslint flask gorilla-apibench govreport injecagent llmail
  opensource-guide piarena prompt-engineering-guide qasper self-instruct spider2 sql-eval tasktracker tau-bench tldr
  workbench xstest`.split(/\s+/),
);

/** The start of the SHA-256 of the model's files, in order of name. Receipts carry it, to tell one model from another. */
export const MODEL_DIGEST = "9d906b7b";
