/** Times are in UTC, so the same conversation gives the same page anywhere. */

export function clockTime(at: number): string {
  return new Date(at).toISOString().slice(11, 19);
}

export function dateTime(at: number): string {
  return new Date(at).toISOString().slice(0, 16).replace("T", " ");
}
