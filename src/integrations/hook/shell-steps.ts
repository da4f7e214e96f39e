/** One program that a command line starts. */
export interface ShellStep {
  words: string[];
  /** The files that its output is redirected to. */
  outputs: string[];
  /** The text of its here-documents. */
  input: string;
  /** The operator before it, such as `&&` or `|`. Empty for the first step of a command or of a `$(…)`. */
  follows: string;
  /** The program that pipes into it. Absent if that is a group of them. */
  feeder?: ShellStep;
  /** It runs in a copy of the shell, which takes its variables with it. */
  isInSubshell: boolean;
}

/** Stands in a word for the output of `$(…)`, which is unknown until it runs. */
export const SUBSTITUTED = "$(…)";

const MAX_DEPTH = 32;
const TOKEN = /'[^']*'?|\\[\s\S]|\$\(|[<>]\(|<<<|<<-?|[&\d]?>[>&|]?|&&|\|\||[\s\S]/y;

/**
 * Splits a shell command into the programs that it would start, those inside `$(…)` included. Libraries that split
 * words know nothing of here-documents or line breaks, and a coding agent uses both all day.
 */
export function readShell(command: string): ShellStep[] {
  const steps: ShellStep[] = [];
  let at = 0;

  function readList(closer: string | undefined, depth: number): void {
    if (depth > MAX_DEPTH) throw new RangeError("The command is nested too deeply.");
    const newStep = (follows = ""): ShellStep => ({ words: [], outputs: [], input: "", follows, isInSubshell: false });
    const documents: { step: ShellStep; end: string }[] = [];
    let step = newStep();
    let word: string | undefined;
    let goesTo: "words" | "outputs" | "document" = "words";
    let inQuotes = false;
    let brackets = 0;

    const endWord = () => {
      if (word === undefined) return;
      if (goesTo === "document") documents.push({ step, end: word });
      else step[goesTo].push(word);
      [word, goesTo] = [undefined, "words"];
    };
    const endStep = (operator = "") => {
      endWord();
      const ended = step.words.length + step.outputs.length > 0 ? step : undefined;
      // A line break or a bracket after an operator leaves it in force.
      if (!ended && /^[\n(]$/.test(operator) && step.follows !== ")") return;
      step.isInSubshell = depth > 0 || brackets > 0 || step.follows === "|" || operator === "|";
      if (ended) steps.push(ended);
      step = { ...newStep(operator), feeder: operator === "|" ? ended : undefined };
    };
    const add = (text: string) => {
      word = (word ?? "") + text;
    };

    while (at < command.length) {
      TOKEN.lastIndex = at;
      const isPlain = inQuotes && !/[\\$]/.test(command.charAt(at));
      const token = isPlain ? command.charAt(at) : (TOKEN.exec(command)?.[0] ?? "");
      at += token.length;
      if (token === closer && !inQuotes && brackets === 0) break;
      if (token === "$(" || token === "`" || token === "<(" || token === ">(") {
        readList(token === "`" ? "`" : ")", depth + 1);
        add(SUBSTITUTED);
      } else if (token === '"') {
        inQuotes = !inQuotes;
        add("");
      } else if (token[0] === "\\") add(token.slice(1).replace("\n", ""));
      else if (inQuotes) add(token);
      else if (token[0] === "'") add(token.slice(1, -1));
      else if (token === "#" && word === undefined) at = findLineEnd(at);
      else if (token.includes(">") || token[0] === "<") {
        endWord();
        goesTo = token.includes(">") ? "outputs" : /^<<-?$/.test(token) ? "document" : "words";
      } else if (/^[;&|()\n]/.test(token)) {
        endStep(token);
        brackets += token === "(" ? 1 : token === ")" && brackets > 0 ? -1 : 0;
        if (token === "\n") for (const { step, end } of documents.splice(0)) step.input += readDocument(end);
      } else if (/\s/.test(token)) endWord();
      else add(token);
    }
    endStep();
  }

  function findLineEnd(from: number): number {
    const end = command.indexOf("\n", from);
    return end < 0 ? command.length : end;
  }

  function readDocument(end: string): string {
    const start = at;
    while (at < command.length) {
      const lineStart = at;
      at = findLineEnd(at) + 1;
      if (command.slice(lineStart, at).trim() === end) return command.slice(start, lineStart);
    }
    return command.slice(start);
  }

  readList(undefined, 0);
  return steps;
}
