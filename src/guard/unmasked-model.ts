import { ModelrigError } from "../base/errors.js";

const CONSENT = { library: "`sendsIdentifiers: true`", command: "--sends-identifiers" };

/**
 * In a project classified `phi` or `pii`, stops `owner` from feeding someone else's loop until the user consents.
 * Masking the results alone would not do: the prompt and the history would still leak, and nothing restores the answer.
 */
export function refuseUnmaskedModel(
  owner: string,
  from: keyof typeof CONSENT,
  { isClassified, sendsIdentifiers }: { isClassified: boolean; sendsIdentifiers?: boolean },
): void {
  if (!isClassified || sendsIdentifiers) return;
  throw new ModelrigError(
    "agent/unmasked-model",
    `This project is classified phi or pii, and ${owner} does not mask what goes to your own model. ` +
      `runAgent and \`modelrig agent\` do. If this model may read identifiers, pass ${CONSENT[from]}.`,
  );
}
