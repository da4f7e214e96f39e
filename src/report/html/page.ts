import { hash } from "node:crypto";
import { printable } from "../../base/text.js";
import { escapeMarkup } from "../escape.js";
import { PAGE_STYLES } from "./styles.js";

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
  return new Html(markup.reduce((page, part, index) => page + toMarkup(values[index - 1]) + part));
}

function toMarkup(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (content === false || content === undefined) return "";
  if (typeof content === "object") return content.map(toMarkup).join("");
  return escapeMarkup(printable(String(content), { keepLines: true }));
}

/** `styles` and `script` are our own source text. Users' text goes in `title` and `body`. */
export interface PageParts {
  title: string;
  body: Content;
  /** Added after the shared styles. `style` attributes are blocked by the policy. */
  styles?: string;
  script?: string;
  /** For a served page: lets it post forms and fetch to its own origin. */
  served?: boolean;
}

/** A whole page that loads nothing, with the policy that it carries, for a server to repeat in a header. */
export function page({ title, body, styles = "", script, served = false }: PageParts) {
  const css = PAGE_STYLES + styles;
  const byHash = (source: string) => `'sha256-${hash("sha256", source, "base64")}'`;
  const origin = served ? "'self'" : "'none'";
  const policy = [
    "default-src 'none'",
    `style-src ${byHash(css)}`,
    `script-src ${script === undefined ? "'none'" : byHash(script)}`,
    `connect-src ${origin}`,
    `form-action ${origin}`,
    "base-uri 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  const { markup } = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<style>${new Html(css)}</style>
</head>
<body>
${body}
${script !== undefined && html`<script type="module">${new Html(script)}</script>`}
</body>
</html>
`;
  return { markup, policy };
}
