import { answerWith } from "../base/threads.js";
import { checkCall } from "./check-call.js";

answerWith(checkCall);
