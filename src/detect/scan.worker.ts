import { answerWith } from "../base/threads.js";
import { scanHere } from "./detect.js";

answerWith(scanHere);
