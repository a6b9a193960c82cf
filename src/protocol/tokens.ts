/** A guess at the tokens of content that the API has not counted. */
import { isRecord, measure } from "./json.ts";

const CHARACTERS_PER_TOKEN = 3;
/** The API scales an image down until it takes no more than about this. */
const IMAGE_TOKENS = 5000;
/** Most of a PDF is fonts and pictures. This is 3,000 tokens for a page of 45 KB, in base64. */
const PDF_CHARACTERS_PER_TOKEN = 20;

export function tokensIn(value: unknown): number {
  return Math.ceil(measure(value).size / CHARACTERS_PER_TOKEN + mediaCorrection(value));
}

/** What images and PDFs take, less what their bytes would take as text. A call's input is only text. */
function mediaCorrection(value: unknown): number {
  if (Array.isArray(value)) return value.reduce((sum: number, part) => sum + mediaCorrection(part), 0);
  if (!isRecord(value)) return 0;
  const { type, data } = Object(value.source) as Record<string, unknown>;
  const length = type === "base64" && typeof data === "string" ? data.length : 0;
  const tokens = value.type === "image" ? IMAGE_TOKENS : length / PDF_CHARACTERS_PER_TOKEN;
  return tokens - length / CHARACTERS_PER_TOKEN + mediaCorrection(value.content ?? value.source);
}
