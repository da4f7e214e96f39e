export { InputError, ModelrigError } from "./core/errors.js";
export { type DetectOptions, detect } from "./detect/detect.js";
export type { Finding } from "./detect/detector.js";
export { mask } from "./detect/mask.js";
