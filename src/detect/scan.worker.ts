import { answerWith } from "../base/threads.js";
import { pack, type Scan, scanHere } from "./run-detectors.js";

answerWith(async (scan: Scan) => pack(await scanHere(scan)));
