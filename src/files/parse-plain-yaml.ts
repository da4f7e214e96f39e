import {
  COLLECTION_STYLE,
  CORE_SCHEMA,
  constructFromEvents,
  EVENT_ID,
  type Event,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
} from "js-yaml";
import { LIMITS } from "../base/limits.js";
import { DIGITS_AS_TEXT } from "./parse-yaml.js";
import type { Outline, ParsedYaml } from "./positions.js";

/**
 * The quick path, for one well-formed document without aliases or merges: js-yaml is several times faster than
 * `yaml`. It is also stricter than people are (it refuses a `]` in the first column) and its errors say less, so
 * whatever it declines goes to `parseYaml`.
 */
export function parsePlainYaml(source: string): ParsedYaml | undefined {
  if (/<<["']? *:/.test(source)) return undefined;
  try {
    const events = parseEvents(source, { maxDepth: LIMITS.nestingDepth });
    const values = constructFromEvents(
      events.map((event) => quoteDigits(event, source)),
      { source, schema: CORE_SCHEMA, maxAliases: 0 },
    );
    return values.length === 1 ? { value: values[0], outline: () => outlineOf(events, source) } : undefined;
  } catch {
    return undefined;
  }
}

function quoteDigits(event: Event, source: string): Event {
  const isDigits =
    event.type === EVENT_ID.SCALAR &&
    event.style === SCALAR_STYLE.PLAIN &&
    DIGITS_AS_TEXT.test(source.slice(event.valueStart, event.valueEnd));
  return isDigits ? { ...event, style: SCALAR_STYLE.SINGLE_QUOTED } : event;
}

function outlineOf(events: readonly Event[], source: string): Outline {
  // The first event opens the document.
  let next = 1;
  let lastEnd = 0;
  const read = (): Outline => {
    const event = events[next++];
    if (event?.type === EVENT_ID.SCALAR && event.valueStart >= 0) {
      const quote = event.style === SCALAR_STYLE.SINGLE_QUOTED || event.style === SCALAR_STYLE.DOUBLE_QUOTED ? 1 : 0;
      lastEnd = event.valueEnd + quote;
      return { span: [event.valueStart - quote, lastEnd] };
    }
    if (event?.type !== EVENT_ID.MAPPING && event?.type !== EVENT_ID.SEQUENCE) return {};

    const parts = new Map<string, Outline>();
    for (let first = events[next]; first && first.type !== EVENT_ID.POP; first = events[next]) {
      const key = event.type === EVENT_ID.MAPPING && first.type === EVENT_ID.SCALAR ? first : undefined;
      const name = key ? getScalarValue(source, key) : String(parts.size);
      const keySpan = event.type === EVENT_ID.MAPPING ? read().span : undefined;
      const part = read();
      part.keySpan = keySpan;
      parts.set(name, part);
    }
    next++;
    if (event.style === COLLECTION_STYLE.BLOCK) return { parts };
    // Events give no end for a collection; the closing bracket follows its last item.
    const closing = /[\s,]*[\]}]/y;
    closing.lastIndex = Math.max(lastEnd, event.start + 1);
    if (closing.test(source)) lastEnd = closing.lastIndex;
    return { span: [event.start, lastEnd], parts };
  };
  return read();
}
