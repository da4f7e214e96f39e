import { detect } from "../detect/detect.js";
import { createMasker } from "../detect/mask.js";
import type { Moderator } from "./moderator.js";

/** Masks identifiers, in the text and its context, before a moderator model sees them. */
export function maskingModerator(moderator: Moderator, detectors: readonly string[]): Moderator {
  return {
    ...moderator,
    async judge(guard, subject, progress) {
      const masker = createMasker();
      const masked = async (text: string) => masker(text, await detect(text, { detectors }));
      const history = [];
      for (const { role, text } of subject.history) history.push({ role, text: await masked(text) });
      return moderator.judge(guard, { text: await masked(subject.text), history }, progress);
    },
  };
}
