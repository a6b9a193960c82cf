/**
 * The line on which each item of an array starts, in text that is known to be JSON. The array is the
 * whole document, or the value of its top-level `key`. `JSON.parse` keeps no positions, hence the scan.
 */
export function itemLines(text: string, key?: string): number[] {
  const arrayDepth = key === undefined ? 1 : 2;
  const lines: number[] = [];
  let line = 1;
  let depth = 0;
  let isInArray = key === undefined;
  let awaitsItem = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at] as string;
    if (character === "\n" || (character === "\r" && text[at + 1] !== "\n")) line += 1;
    if (character <= " ") continue;
    if (awaitsItem && character !== "]") lines.push(line);

    if (character === '"') {
      if (depth < arrayDepth) isInArray = text.startsWith(`"${key}"`, at);
      for (at += 1; text[at] !== '"'; at++) if (text[at] === "\\") at += 1;
    } else if (character === "[" || character === "{") depth += 1;
    else if (character === "]" || character === "}") depth -= 1;
    awaitsItem = isInArray && depth === arrayDepth && (character === "[" || character === ",");
  }
  return lines;
}
