import { printable } from "../../core/printable.js";
import { escapeMarkup } from "../escape-markup.js";

/** Markup that is safe to send as it is. Make it with `html`; the constructor is for text that we wrote ourselves. */
export class Html {
  readonly markup: string;

  constructor(markup: string) {
    this.markup = markup;
  }
}

export type Content = Html | string | number | false | undefined | readonly Content[];

/**
 * A template tag that escapes every value except other `Html`. Lists are joined; `false` and `undefined` give nothing.
 * Put values in text or in quoted attributes, and never let one choose a URL's scheme.
 */
export function html(markup: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(markup.reduce((page, part, index) => page + markupOf(values[index - 1]) + part));
}

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(markupOf).join("");
  return escapeMarkup(printable(String(content), { keepLines: true }));
}
