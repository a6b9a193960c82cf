/**
 * Joins the deltas that one network read brought, while they are still text. None waits for a later
 * read, and a process that has fallen behind parses one event in place of hundreds. Whatever is not
 * written exactly as the API writes it stays as it is.
 */
const KIND = '(?:text_delta","text|thinking_delta","thinking|input_json_delta","partial_json)';
const HEAD = String.raw`event: content_block_delta\ndata: \{"type":"content_block_delta","index":\d+,"delta":\{"type":"${KIND}":"`;
const TAIL = String.raw`" *\} *\} *\n\n`;

// The counts are bounded, so that the engine's stack is too.
const STRING = String.raw`[^"\\\r\n]*(?:\\.[^"\\\r\n]*){0,255}`;
const RUN = new RegExp(String.raw`^(${HEAD})${STRING}${TAIL}(?:\1${STRING}${TAIL}){1,255}`, "gm");
const SEAM = new RegExp(TAIL + HEAD, "g");

/** `text` is any stretch of an event stream. */
export function joinDeltas(text: string): string {
  return text.replace(RUN, (run) => run.replace(SEAM, ""));
}
