/**
 * The record and the report travel as one JSON string. A checkpointer writes every message again at each
 * step, walks and revives nested objects, and may reorder their keys; a string it leaves alone.
 */
import type { BaseMessage } from "@langchain/core/messages";
import type { History } from "../../history/history.ts";
import { copy } from "../../protocol/json.ts";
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

/** An agent's loop shows the model the same messages at each step, so each record is parsed once. */
const parsed = new WeakMap<object, { text: string; record: TurnRecord | undefined }>();

export function recordIn({ response_metadata: metadata }: Written): TurnRecord | undefined {
  const ours = (metadata as Record<string, { record?: unknown } | undefined> | undefined)?.[METADATA_KEY];
  const text = ours?.record;
  if (!ours || typeof text !== "string") return undefined;
  if (parsed.get(ours)?.text !== text) parsed.set(ours, { text, record: parseRecord(text) });
  return parsed.get(ours)?.record;
}

function parseRecord(text: string): TurnRecord | undefined {
  try {
    return readRecord(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The report in a message that a `ChatAdvisor` wrote. */
export function advisorReport(message: Written): AdvisorReport | undefined {
  const record = recordIn(message);
  if (!record) return undefined;
  const { blocks: _, state, ...report } = record;
  return copy({ ...report, total: state.usage }) as AdvisorReport;
}
