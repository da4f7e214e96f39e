import { PassThrough } from "node:stream";
import { checkOptions, FLAG, TEXT } from "../base/check-options.js";
import { ModelrigError } from "../base/errors.js";
import { fieldsOf, fromPlainJson, isRecord } from "../base/json.js";
import { didYouMean } from "../base/suggest.js";
import type { ToolAnnotations, ToolTraits } from "../session/tool-traits.js";
import { checkTrustMark } from "../session/tool-traits.js";
import type { LoopCall } from "./guarded-calls.js";

/** A list of named tools, or tools by name. Each is a function, has `run` or `execute`, or is a framework's `tool()`. */
export type ToolCollection = readonly object[] | Record<string, object>;

/** The same tools, whose functions are now asynchronous and may answer with a notice in place of their result. */
export type WrappedTools<Tools> = { [Name in keyof Tools]: WrappedTool<Tools[Name]> };

type WrappedTool<Tool> = Tool extends (...parameters: never[]) => unknown
  ? WrappedFunction<Tool>
  : Tool extends { lc_namespace: string[]; invoke: infer Invoke }
    ? { invoke: WrappedFunction<Invoke> } & Tool
    : {
        // These two would tell a framework that the result is always the tool's own.
        [Key in keyof Tool as Exclude<Key, "outputSchema" | "toModelOutput">]: Key extends "run" | "execute"
          ? WrappedFunction<Tool[Key]>
          : Tool[Key];
      };

type WrappedFunction<Original> = Original extends (...parameters: infer Parameters) => infer Result
  ? (...parameters: Parameters) => OrNotice<Result>
  : Original;

type OrNotice<Result> =
  Result extends AsyncIterable<infer Value> ? AsyncIterable<Value | string> : Promise<Awaited<Result> | string>;

/** `parameters` are what the loop passed to the tool's function. */
type Around = (call: LoopCall, parameters: unknown[]) => Promise<unknown>;
type Fields = Record<string, unknown>;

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
  checkAnnotations(
    annotations,
    named.map(([name]) => name),
  );
  const wrapped = named.map(([name, tool]) => [name, wrapTool(name, tool, annotations[name], around)] as const);
  return (Array.isArray(tools) ? wrapped.map(([, tool]) => tool) : Object.fromEntries(wrapped)) as Tools;
}

/** `names` are the tools' names, where all of them are known. */
export function checkAnnotations(annotations: Record<string, ToolAnnotations>, names?: string[]): void {
  for (const [name, hints] of Object.entries(annotations)) {
    if (names?.includes(name) === false) {
      throw new ModelrigError(
        "agent/unknown-tool",
        `\`annotations\` names no tool ${name}: ${didYouMean(name, names)}`,
      );
    }
    checkOptions(`\`annotations.${name}\``, hints, HINT_RULES, { untrusted: "set it on the tool itself" });
  }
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

/** `hints` override the tool's own. */
export function readTraits(name: string, tool: unknown, hints?: ToolAnnotations): ToolTraits {
  const fields: Fields = Object(tool);
  checkTrustMark(name, fields);
  return { name, annotations: { ...fieldsOf(fields.annotations), ...hints }, untrusted: fields.untrusted === true };
}

export function wrapTool<Tool extends object>(
  name: string,
  tool: Tool,
  hints: ToolAnnotations | undefined,
  around: Around,
): Tool {
  const fields: Fields = Object(tool);
  const traits = readTraits(name, tool, hints);
  const guarded = (original: unknown, describe: (parameters: unknown[]) => Partial<LoopCall>) => {
    const call = (parameters: unknown[], more?: Partial<LoopCall>) => {
      const run = () => Reflect.apply(original as () => unknown, tool, parameters);
      const plain = { tool: traits, args: findArguments(parameters), run, replaceWith: (text: string) => text };
      return around({ ...plain, ...describe(parameters), ...more }, parameters);
    };
    // A loop tells a tool that yields from others by what its function returns, before anything is awaited.
    const yields = Object(original)[Symbol.toStringTag] === "AsyncGeneratorFunction";
    return (...parameters: unknown[]) =>
      yields ? relayYields((onYield) => call(parameters, { onYield })) : call(parameters);
  };
  if (typeof tool === "function")
    return Object.defineProperty(
      guarded(tool, () => ({})),
      "name",
      { value: name },
    ) as Tool;

  const copy = Object.assign(Object.create(Object.getPrototypeOf(tool)), tool);
  const methods = METHODS.filter((method) => typeof fields[method] === "function");
  if (methods.length > 0) {
    const describe = describeCall(fields, copy);
    for (const method of methods) copy[method] = guarded(fields[method], describe);
  } else if (typeof fields._call === "function") {
    // Every way to call a LangChain tool ends here, and LangChain makes its message from what this returns.
    const hasArtifact = fields.responseFormat === "content_and_artifact";
    copy._call = guarded(fields._call, ([args]) => ({
      args,
      ...(hasArtifact && { replaceWith: (text) => [text, undefined], toReadable: (value) => Object(value)[0] }),
    }));
  } else if (fields.type === "function" && typeof fields.invoke === "function") {
    // The OpenAI Agents SDK passes its context first, and the arguments as JSON.
    copy.invoke = guarded(fields.invoke, ([, json]) => ({ args: fromPlainJson(json) }));
  } else throw cannotGuard(name, "inputSchema" in fields && fields.type !== "provider");
  return copy;
}

/** A loop passes its own context after the arguments, but a plain function may take several values. */
function findArguments(parameters: unknown[]): unknown {
  return isRecord(parameters[0]) || parameters.length < 2
    ? parameters[0]
    : parameters.filter((each) => !isRecord(each));
}

/** With `toModelOutput`, the model gets what that makes of the result. It runs once, so that it cannot answer twice. */
function describeCall(tool: Fields, copy: Fields): (parameters: unknown[]) => Partial<LoopCall> {
  const { toModelOutput, outputSchema, inputSchema, execute } = tool;
  // The Vercel AI SDK takes the last value of any iterable that `execute` returns.
  const plain: Partial<LoopCall> = inputSchema && execute ? { onYield() {} } : {};
  // Such a tool's loop would feed the text to code that expects the tool's own output.
  if (toModelOutput || outputSchema) plain.replaceWith = throwNotice;
  if (typeof toModelOutput !== "function") return () => plain;

  const screened = new WeakMap<object, unknown>();
  copy.toModelOutput = (result: Fields) => screened.get(Object(result.input)) ?? toModelOutput.call(tool, result);
  return ([input, context]) => ({
    ...plain,
    async toReadable(output) {
      const modelOutput = await toModelOutput.call(tool, { toolCallId: fieldsOf(context).toolCallId, input, output });
      screened.set(Object(input), modelOutput);
      return fieldsOf(modelOutput).value ?? modelOutput;
    },
  });
}

export function throwNotice(text: string): never {
  throw new Error(text);
}

/** Yields what the call passes on, and then its result, unless that is the value just yielded. */
async function* relayYields(call: (onYield: (value: unknown) => void) => Promise<unknown>): AsyncGenerator<unknown> {
  const values = new PassThrough({ objectMode: true });
  const result = call((value) => values.write({ value }));
  void Promise.allSettled([result]).then(() => values.end());
  let last: unknown;
  for await ({ value: last } of values) yield last;
  if (!Object.is(await result, last)) yield await result;
}

export function cannotGuard(name: string, runsOnClient = false): ModelrigError {
  const remedy = runsOnClient
    ? "If the client runs it, its result arrives in the next request's messages, which `modelrig/ai` screens."
    : "If the provider runs it, the model reads its result before any guard can. Use a tool that you run, or give " +
      "this one to a second agent that has no other, and call that agent from a guarded tool.";
  return unwrappable(`The tool ${name} has no \`run\` or \`execute\` to guard. ${remedy}`);
}

function unwrappable(message: string): ModelrigError {
  return new ModelrigError("agent/unwrappable-tool", message);
}
