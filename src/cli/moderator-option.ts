import { InvalidArgumentError, Option } from "commander";

/** `eval` compares several models. Here a second one would silently replace the first. */
export function moderatorOption(): Option {
  return new Option("--model <model>", "the moderator, as provider/model or builtin (default: rig.yaml's)").argParser(
    (model, earlier) => {
      if (earlier === undefined) return model;
      throw new InvalidArgumentError("This command takes one moderator. Run it once for each.");
    },
  );
}
