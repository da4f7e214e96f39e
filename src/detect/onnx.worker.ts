import { answerWith } from "../base/threads.js";
import { inferHere } from "./onnx.js";

answerWith(inferHere);
