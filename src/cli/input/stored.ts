import type { Entry, Message } from "../../index.ts";

/** A conversation as a file holds it. */
export interface Stored {
  form: "messages" | "request" | "lines" | "journal";
  /** Not yet checked: they may not be messages at all. */
  messages: Message[];
  /** The line on which each message starts. Empty where lines say nothing, as in a journal. */
  lines(): number[];
  /** What happened, where the file records it. */
  entries?: Entry[];
  /** What the reader should know about how the file was read. */
  remarks: string[];
  /** The file's text with these messages in place of its own. */
  rewrite(messages: Message[]): string;
}
