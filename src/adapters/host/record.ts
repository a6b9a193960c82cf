/** What a framework adapter leaves in a message's metadata. */

import type { Limit, Outcome } from "../../history/entries.ts";
import type { History } from "../../history/history.ts";
import { contentProblem } from "../../history/shape.ts";
import type { Block } from "../../protocol/blocks.ts";
import type { Consult } from "../../protocol/consult.ts";
import { copy } from "../../protocol/json.ts";
import type { Usage } from "../../protocol/usage.ts";
import { replyContent } from "./reply.ts";
import { type CarriedState, carriedState, isCarriedState } from "./state.ts";

export const METADATA_KEY = "advisorMachine";

/** For the application: what one call of the model did and cost. */
export interface AdvisorReport {
  status: Outcome["status"];
  /** With `limit_reached`: the option whose bound was met. */
  limit?: Limit;
  consults: Consult[];
  /** This call, the advisor included. */
  usage: Usage;
  /** The conversation so far. */
  total: Usage;
}

/** For the next request: the API's blocks as they came, and the state of the conversation after them. */
export interface TurnRecord {
  blocks: Block[];
  state: CarriedState;
}

export function reportOn({ turn, usage: total }: History): AdvisorReport {
  const { status, limit } = turn.end as Outcome;
  return copy({
    status,
    ...(limit && { limit }),
    consults: turn.consults,
    usage: turn.usage,
    total,
  });
}

export function recordOf(history: History): TurnRecord {
  return copy({ blocks: replyContent(history), state: carriedState(history) });
}

/** Undefined for a damaged record, whose message then goes back as the framework has it. */
export function readRecord(value: unknown): TurnRecord | undefined {
  const record = value as TurnRecord | undefined;
  const isWhole =
    Array.isArray(record?.blocks) && !contentProblem(record.blocks) && isCarriedState(record.state);
  return isWhole ? record : undefined;
}
