import { normalise } from "../detect/normalise/normalise.js";
import type { Subject } from "./moderator.js";

/** What a moderator model is sent: hidden text made readable, and then identifiers masked, in that copy too. */
export async function prepareSubject(
  subject: Subject,
  maskDetectors: readonly string[] | undefined,
  onMasked?: () => void,
): Promise<Subject> {
  // A small moderator may be blind to a disguise that the larger agent model reads with ease.
  const copy = normalise(subject.text);
  const text = copy.uncovered
    ? `${subject.text}\n\n[The same text, with its hidden parts decoded]\n${copy.text}`
    : subject.text;
  if (!maskDetectors) return { ...subject, text };

  const { createMasker } = await import("../detect/mask.js");
  const masker = createMasker({ detectors: maskDetectors });
  const history = [];
  for (const turn of subject.history) history.push({ role: turn.role, text: await masker.mask(turn.text) });
  const masked = await masker.mask(text);
  if (masked !== text) onMasked?.();
  return { ...subject, text: masked, history };
}
