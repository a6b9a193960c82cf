/**
 * Signatures and redacted advice. Each carries all that is needed to verify it, so any simulator accepts
 * what another one made.
 */
import { digest } from "./digest.ts";

function seal(fields: string[]): string {
  return ["sim", ...fields, digest(fields)].join("_");
}

function unseal(sealed: unknown): string[] | undefined {
  if (typeof sealed !== "string") return undefined;
  const fields = sealed.split("_").slice(1, -1);
  return seal(fields) === sealed ? fields : undefined;
}

/** What a thinking block was made with, as digests. */
export interface Binding {
  /** System prompt, tools and every earlier block but thinking. */
  prefix: string;
  /** The thinking block before it; empty if there was none. */
  previous: string;
  /** Whether that block came directly before it. */
  adjacent: boolean;
  text: string;
}

export function signThinking({ prefix, previous, adjacent, text }: Binding): string {
  return seal([prefix, previous, adjacent ? "1" : "0", text]);
}

export function readSignature(signature: unknown): Binding | undefined {
  const [prefix, previous = "", adjacent, text] = unseal(signature) ?? [];
  return prefix && text ? { prefix, previous, adjacent: adjacent === "1", text } : undefined;
}

/** An opaque stand-in for the advice, about as long, so that it weighs as much in the context. */
export function redactAdvice(text: string, callId: string): string {
  const filler = digest(text, callId);
  return seal([filler.padEnd(text.length, filler)]);
}

export function isIntactAdvice(encrypted: unknown): boolean {
  return unseal(encrypted)?.length === 1;
}
