import { notBuilt } from "../../core/not-built.js";
import type { Detector } from "../detector.js";

export const patterns: Detector = { id: "patterns@v1", scan: notBuilt };
