/** The simulator's tokenizer: four characters of content make a token. */
export function countTokens(value: unknown): number {
  return Math.ceil(countCharacters(value) / 4);
}

function countCharacters(value: unknown): number {
  if (typeof value === "string") return value.length;
  if (typeof value !== "object" || value === null) return 4;
  // Images and PDFs are billed by area and page, not by the length of their encoding.
  if ("type" in value && value.type === "base64") return 6000;
  let characters = 0;
  for (const field of Object.values(value)) characters += countCharacters(field);
  return characters;
}
