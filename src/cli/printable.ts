/** Control characters but for tab and line feed, and those that reorder the text around them. */
const ACTIVE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Spells out whatever could steer a terminal. It works one character at a time, so a sequence split
 * over two deltas is as harmless as a whole one, and in JSON's notation, so JSON keeps its meaning.
 */
export function printable(text: string): string {
  return text.replace(ACTIVE, (character) =>
    character === "\r" ? "" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The start of a text, on one line. */
export function excerpt(text: string, length: number): string {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, " ")
    .trim();
  const isWhole = line.length <= length && text.length <= length * 4;
  return isWhole ? line : `${line.slice(0, length - 1).toWellFormed()}…`;
}
