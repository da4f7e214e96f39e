import { checkOptions, FLAG, TEXT } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import { isRecord } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import type { ToolAnnotations, ToolTraits } from "../session/tool-traits.js";
import { checkTrustMark } from "../session/tool-traits.js";

/** A list of named tools, or tools by name. Each has a `run` or an `execute`, or is itself a function. */
export type ToolCollection = readonly object[] | Record<string, object>;

export interface WrappedCall {
  traits: ToolTraits;
  args: unknown;
  /** Calls the tool as the loop asked. */
  run(): unknown;
  /** Answers with our own text, in the way that this tool's loop can take. */
  replaceWith(text: string): string;
}

type Around = (call: WrappedCall) => Promise<unknown>;

const METHODS = ["run", "execute"];
const HINT_RULES = {
  title: TEXT,
  readOnlyHint: FLAG,
  destructiveHint: FLAG,
  idempotentHint: FLAG,
  openWorldHint: FLAG,
};

/** Copies each tool, with `around` in place of its function. A tool that cannot be wrapped is an error, never left bare. */
export function wrapTools<Tools extends ToolCollection>(
  tools: Tools,
  annotations: Record<string, ToolAnnotations>,
  around: Around,
): Tools {
  const named = namedTools(tools);
  const names = named.map(([name]) => name);
  for (const [name, hints] of Object.entries(annotations)) {
    if (!names.includes(name)) {
      throw new ModelrigError(
        "agent/unknown-tool",
        `\`annotations\` names no tool ${name}: ${didYouMean(name, names)}`,
      );
    }
    checkOptions(`\`annotations.${name}\``, hints, HINT_RULES, { untrusted: "set it on the tool itself" });
  }

  const wrapped = named.map(([name, tool]) => [name, wrapTool(name, tool, annotations[name], around)] as const);
  return (Array.isArray(tools) ? wrapped.map(([, tool]) => tool) : Object.fromEntries(wrapped)) as Tools;
}

export function namedTools(tools: ToolCollection): [string, object][] {
  if (Array.isArray(tools)) {
    if (tools.every((tool) => typeof tool?.name === "string" && tool.name !== "")) {
      return tools.map((tool) => [tool.name, tool]);
    }
    throw unwrappable("Each tool in a list needs a `name`.");
  }
  // A class's methods, a Map's entries and a promise's value are not own keys, so none of them would be wrapped.
  const prototype = isRecord(tools) && Object.getPrototypeOf(tools);
  if (prototype === null || (prototype && Object.getPrototypeOf(prototype) === null)) return Object.entries(tools);
  throw unwrappable("Give the tools as a list or a plain object.");
}

function wrapTool(name: string, tool: object, hints: ToolAnnotations | undefined, around: Around): object {
  const fields: Record<string, unknown> = Object(tool);
  checkTrustMark(name, fields);
  const annotations = { ...(fields.annotations as ToolAnnotations | undefined), ...hints };
  const traits = { name, annotations, untrusted: fields.untrusted === true };
  const replaceWith = (text: string) => {
    // Such a tool's loop would feed the text to code that expects the tool's own output.
    if (fields.toModelOutput || fields.outputSchema) throw new Error(text);
    return text;
  };
  const guarded =
    (original: unknown) =>
    (...parameters: unknown[]) =>
      around({
        traits,
        // A loop passes its own context after the arguments, but a plain function may take several values.
        args:
          isRecord(parameters[0]) || parameters.length < 2
            ? parameters[0]
            : parameters.filter((each) => !isRecord(each)),
        run: () => Reflect.apply(original as () => unknown, tool, parameters),
        replaceWith,
      });
  if (typeof tool === "function") return Object.defineProperty(guarded(tool), "name", { value: name });

  const methods = METHODS.filter((method) => typeof fields[method] === "function");
  if (methods.length === 0) {
    throw unwrappable(
      `The tool ${name} has no \`run\` or \`execute\`. A tool that its provider runs cannot be screened: keep it out of guardTools.`,
    );
  }
  const copy = Object.assign(Object.create(Object.getPrototypeOf(tool)), tool);
  for (const method of methods) copy[method] = guarded(fields[method]);
  return copy;
}

function unwrappable(message: string): ModelrigError {
  return new ModelrigError("agent/unwrappable-tool", message);
}
