/**
 * The record and the report travel as one JSON string. A checkpointer writes every message again at each
 * step, walks and revives nested objects, and may reorder their keys; a string it leaves alone.
 */
import type { BaseMessage } from "@langchain/core/messages";
import type { History } from "../../history/history.ts";
import {
  type AdvisorReport,
  METADATA_KEY,
  readRecord,
  recordOf,
  reportOn,
  type TurnRecord,
} from "../host/record.ts";

type Written = Pick<BaseMessage, "response_metadata">;

/** `status` and `costUsd` are there for people who read traces. */
export function metadataOf(history: History): Record<string, unknown> {
  const { total: _, ...report } = reportOn(history);
  const record = JSON.stringify({ ...report, ...recordOf(history) });
  return { [METADATA_KEY]: { status: report.status, costUsd: report.usage.costUsd, record } };
}

export function recordIn({ response_metadata: metadata }: Written): TurnRecord | undefined {
  const text = (metadata as Record<string, { record?: string } | undefined> | undefined)?.[METADATA_KEY]
    ?.record;
  try {
    return text === undefined ? undefined : readRecord(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The report in a message that a `ChatAdvisor` wrote. */
export function advisorReport(message: Written): AdvisorReport | undefined {
  const record = recordIn(message);
  if (!record) return undefined;
  const { blocks: _, state, ...report } = record;
  return { ...report, total: state.usage } as AdvisorReport;
}
