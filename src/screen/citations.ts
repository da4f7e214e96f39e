export interface Citation {
  url: string;
  title: string;
}

/** A source that the model was shown. `shownUrl` differs from `url` when masking replaced part or all of it. */
export interface CitableSource extends Citation {
  shownUrl: string;
}

// Brackets belong to a link only in pairs, so Markdown around it is left out. A bare placeholder may be a masked URL.
const LINK =
  /[a-z]{2,12}:\/\/(?:[^\s<>"`|()[\]\u2018-\u201f\u3001\u3002\uff08\uff09\uff0c]|\([^\s<>"()]{0,200}\)|\[[\w:]{0,60}\])+|\[URL\w{0,20}\]/gi;
const SENTENCE_END = ".,;:!?'*_";
const FOOTNOTE = /\[\d{1,3}\]$/;

/**
 * The sources that an answer's strings cite, and how many other links they hold. A citation is always the
 * source's own URL, never the model's spelling of it.
 */
export function allowCitations(texts: readonly string[], sources: readonly CitableSource[]) {
  const allowed = new Map<string, Citation>();
  for (const { url, title, shownUrl } of sources) {
    const citation = allowed.get(keyOf(url)) ?? { url, title };
    if (url) allowed.set(keyOf(url), citation).set(keyOf(shownUrl), citation);
  }

  const citations = new Set<Citation>();
  const dropped = new Set<string>();
  for (const text of texts) {
    const links = allowed.has(keyOf(text)) && !/\s/.test(text) ? [text] : (text.match(LINK) ?? []);
    for (const link of links) {
      const bare = withoutPunctuation(link);
      const citation = allowed.get(keyOf(link)) ?? allowed.get(keyOf(bare));
      if (citation) citations.add(citation);
      else dropped.add(keyOf(bare));
    }
  }
  return { citations: [...citations], dropped: dropped.size };
}

/** A fragment names a place in the same page. */
function keyOf(link: string): string {
  if (!URL.canParse(link)) return link;
  return Object.assign(new URL(link), { hash: "" }).href;
}

function withoutPunctuation(link: string): string {
  for (let rest = link; ; ) {
    const footnote = FOOTNOTE.exec(rest.slice(-5))?.[0].length ?? 0;
    const cut = footnote || (SENTENCE_END.includes(rest.at(-1) ?? "/") ? 1 : 0);
    if (cut === 0) return rest;
    rest = rest.slice(0, -cut);
  }
}
