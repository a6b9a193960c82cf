/** A rule of the API that a history breaks. */
export interface Finding {
  /** The rule's number in `docs/history.md`, such as `R9`. */
  rule: string;
  /** The index in the caller's own array. The API's errors count merged messages instead. */
  message: number;
  /** The index in that message's content. Absent where the message as a whole is at fault. */
  block?: number;
  problem: string;
}

/** A finding, and what the repair did about it. */
export interface Change extends Finding {
  action: string;
}
