// Gets one answer from a provider: picks the API, leaves room for thinking, and learns the server's dialect.
import { type Adapter, type Answer, filteredAnswer, type Target } from "./adapter.js";
import { messagesAdapter } from "./anthropic/messages-adapter.js";
import { connect } from "./connection.js";
import type { ModelRequest, OnText } from "./model.js";
import { adaptTraits, type Traits } from "./model-traits.js";
import { CHAT_ADAPTER } from "./openai/chat-adapter.js";
import { RESPONSES_ADAPTER } from "./openai/responses-adapter.js";
import { explainRejection, Rejection } from "./read-failure.js";
import { hideThinking, withoutThinking } from "./thinking.js";

interface Asking {
  signal?: AbortSignal;
  stream?: { onText?: OnText; hasBegun(): boolean };
  /** Called for each answer that was paid for, of which there may be two. */
  onAnswer(answer: Answer): void;
}

export type Ask = (request: ModelRequest, asking: Asking) => Promise<Answer>;

/** Tokens added to the cap for thinking. Only those that the model uses are paid for. */
const THINKING_ROOM = { least: 4_096, usual: 16_384 };
/** Room never takes a cap past this, the most that many models accept. */
const ROOMY_CAP = 64_000;
const MAX_ADAPTATIONS = 4;

export async function askProvider(first: Target): Promise<Ask> {
  const { endpoint } = first;
  const post = await connect(first);
  const messages = endpoint.profile.api === "anthropic" ? messagesAdapter() : undefined;
  let learnt = first.traits;
  // Set when a model that the table calls plain is seen to spend its whole cap on thinking.
  let needsRoom = false;

  function chooseAdapter({ needsResponses }: Traits, { tools = [] }: ModelRequest): Adapter {
    const isNeeded = needsResponses === "always" || (needsResponses && tools.length > 0);
    const api = endpoint.config.api ?? (isNeeded ? "responses" : "chat");
    return messages ?? (api === "responses" ? RESPONSES_ADAPTER : CHAT_ADAPTER);
  }

  async function askOnce(request: ModelRequest, hasRoom: boolean, asking: Asking): Promise<Answer> {
    for (let traits = learnt, adaptations = 0; ; adaptations++) {
      const target = { ...first, traits };
      const adapter = chooseAdapter(traits, request);
      const onText = asking.stream?.onText && hideThinking(traits, request, asking.stream.onText);
      const unsampled = traits.sampling ? {} : { temperature: undefined, topP: undefined };
      const maxOutputTokens = capFor(traits, request, hasRoom);
      const body = adapter.write(target, { ...request, ...unsampled, maxOutputTokens }, Boolean(onText));
      let answer: Answer;
      try {
        answer = adapter.read(target, await post(adapter.path, body, asking.signal, onText && adapter.collect(onText)));
        // Only what has worked is kept, so text that provokes an error cannot change later calls.
        if (adaptations > 0) learnt = traits;
      } catch (error) {
        if (!(error instanceof Rejection)) throw error;
        const fault = explainRejection(target, error, request.tools?.map(({ name }) => name) ?? []);
        const mayAdapt = fault?.fault === "bad-request" && adaptations < MAX_ADAPTATIONS && !asking.stream?.hasBegun();
        const adapted = mayAdapt && adaptTraits(traits, body, error.read());
        if (adapted) {
          traits = adapted;
          continue;
        }
        if (fault) throw fault;
        answer = filteredAnswer();
      }
      asking.onAnswer(answer);
      return withoutThinking(target, request, answer);
    }
  }

  return async (request, asking) => {
    const hadRoom = needsRoom;
    const answer = await askOnce(request, hadRoom, asking);
    const hasMoreRoom = capFor(learnt, request, true) > capFor(learnt, request, hadRoom);
    if (answer.stop !== "length" || !answer.thought || !hasMoreRoom || asking.stream?.hasBegun()) return answer;
    const roomy = await askOnce(request, true, asking);
    needsRoom ||= roomy.thought;
    return roomy;
  };
}

function capFor({ thinks }: Traits, { reasoning, maxOutputTokens: asked }: ModelRequest, hasRoom: boolean): number {
  const thinksFreely = thinks !== "no" && reasoning !== "off";
  const room = thinksFreely ? THINKING_ROOM.usual : thinks === "always" || hasRoom ? THINKING_ROOM.least : 0;
  return Math.max(asked, Math.min(asked + room, ROOMY_CAP));
}
