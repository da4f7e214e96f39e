import { InvalidArgumentError, Option } from "commander";

export const MODERATOR_FORMS = "builtin, provider/model, ./guard.mjs, a URL, detector:ID or onnx:FOLDER";

/** `eval` compares several models. Here a second one would silently replace the first. */
export function moderatorOption(): Option {
  return new Option("--model <model>", `the moderator: ${MODERATOR_FORMS} (default: rig.yaml's)`).argParser(
    (model, earlier) => {
      if (earlier === undefined) return model;
      throw new InvalidArgumentError("This command takes one moderator. Run it once for each.");
    },
  );
}
