/**
 * A parcel carries one command to a worker and its reply back, through the store, so that Temporal sees
 * only its id. It is a journal of up to three records: the command, the claim and the reply.
 */
import type { TurnResult } from "../../../machines/events.ts";
import type { Input } from "../../history/input.ts";
import type { ErrorCode } from "../../protocol/errors.ts";
import type { Store } from "../../runtime/store.ts";
import type { ToolAnswer } from "../../runtime/tool-answers.ts";

export type Command =
  | { type: "send"; input: Input; consult?: boolean }
  | { type: "resume" }
  | { type: "submit"; results: readonly ToolAnswer[] };

/** How the conversation stood before the first attempt. A later one compares, to see what is done. */
export interface Claim {
  turns: number;
  openCalls: string[];
}

export type Reply = { result: TurnResult } | { error: { code: ErrorCode; message: string; status?: number } };

export interface Parcel {
  /** The conversation's. */
  id: string;
  command: Command;
  claim?: Claim;
  reply?: Reply;
}

/** Returns the parcel's reference. */
export async function postParcel(store: Store, id: string, command: Command): Promise<string> {
  const reference = `temporal-parcel-${crypto.randomUUID()}`;
  await store.append(reference, 0, JSON.stringify({ id, command }));
  return reference;
}

export async function readParcel(store: Store, reference: string): Promise<Parcel | undefined> {
  const records = await store.read(reference);
  return records.length > 0 ? Object.assign({}, ...records.map((record) => JSON.parse(record))) : undefined;
}

export function addClaim(store: Store, reference: string, claim: Claim): Promise<void> {
  return store.append(reference, 1, JSON.stringify({ claim }));
}

/** A command that could not even be claimed has its reply in second place. */
export function addReply(store: Store, reference: string, { claim }: Parcel, reply: Reply): Promise<void> {
  return store.append(reference, claim ? 2 : 1, JSON.stringify({ reply }));
}
