import fc from "fast-check";

export const HOSTILE_TEXTS = [
  "</script><script>alert(1)</script><!--<script>",
  '"><img src=x onerror=alert(1)>',
  "[link](https://example.org) ![image](https://example.org/a.png) <https://example.org> www.example.org",
  "@octocat #12 GH-12 org/repo#3 mira@example.org :smile: $x$",
  "a | b \\| `c` ``` **d** ~~e~~ &amp; </details>",
  "line\n::error::made up\n  ::add-mask::x ##[error]made up",
  "\u001b[2J\u001b]0;title\u0007\u009b31m\r\u202e\u0000\uffff\ud800 ]]>",
  "日本語の長い文章 👩‍🔬 e\u0301",
  "__proto__",
];

const PIECES = [
  ..."@#:[]()<>!|`\\*_~&$-+=.\"' \n\t\r1a",
  ...["::", "##[", "```", "www.", "https://", "example.org", "    ", "\u00a0", "\u3000", "語", "\u001b[31m", "<b>"],
];

/** Runs of the characters that mean something to one of the formats. */
export const hostileText = fc.oneof(
  { weight: 1, arbitrary: fc.constantFrom(...HOSTILE_TEXTS) },
  { weight: 5, arbitrary: fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: "max" }).map((p) => p.join("")) },
);

export const LOG_COMMAND = /^\s*::|##\[/m;
