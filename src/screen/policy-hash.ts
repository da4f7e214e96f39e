import { digest } from "../core/digest.js";
import type { MaskPolicy, ScreenPolicy } from "../core/screen-policy.js";

/** Of the resolved policy alone, so a route hashes the same in any folder and in an exported bundle. */
export function policyHash({ screen, mask }: { screen: ScreenPolicy; mask: MaskPolicy }): string {
  return digest({
    screen: { ...screen, detectors: screen.detectors.toSorted(), except: screen.except.toSorted() },
    mask: { ...mask, detectors: mask.detectors.toSorted() },
  });
}
