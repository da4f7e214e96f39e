/**
 * CI runners obey what a step prints: a line that starts with `::` on GitHub, and `##[` or `##vso[` anywhere in a line
 * on GitHub and Azure. One character of each becomes an escape, in the style of `printable`.
 */
export function defuseLogCommands(text: string): string {
  return text.replace(/^([^\S\n\r\u2028\u2029]*):(?=:)/gm, "$1\\u{3a}").replace(/(##(?:vso)?)\[/gi, "$1\\u{5b}");
}
