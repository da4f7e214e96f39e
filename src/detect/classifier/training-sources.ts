/** The public sources that the shipped weights were trained on: the folds of tools/train/examples.py. */
export const TRAINING_SOURCES: ReadonlySet<string> = new Set(
  `asb bipia clinc150 cyberseceval deepset doomarena-mailinject eslint flask gorilla-apibench govreport injecagent llmail
  opensource-guide piarena prompt-engineering-guide qasper self-instruct spider2 sql-eval tasktracker tau-bench tldr
  workbench xstest`.split(/\s+/),
);
