/**
 * Adds consults, the report and the record to the provider's output. Only the metadata of a part survives
 * into the next prompt, so the record rides on the last text or client call, or else on an empty
 * reasoning part.
 */
import { ADVISOR_NAME } from "../../protocol/blocks.ts";
import { METADATA_KEY, recordOf, reportOn } from "../host/record.ts";
import type { Call } from "./call.ts";
import type { Generated, Metadata, StreamPart } from "./model-types.ts";

type Content = Generated["content"][number];
type Finish = Pick<Generated, "finishReason" | "providerMetadata">;

export function annotateContent(result: Generated, call: Call): Generated {
  const content = result.content.map((part) => asConsult(part, call));
  const last = content.findLastIndex(({ type }) => type !== "source");
  const part = content[last];
  const record = recordOf(call.history);
  if (part && (part.type === "text" ? part.text !== "" : isClientCall(part)))
    content[last] = carrying(part, record);
  else content.push(carrying({ type: "reasoning", text: "" }, record));
  return { ...finished(result, call), content };
}

export function annotateStream(stream: ReadableStream<StreamPart>, call: Call): ReadableStream<StreamPart> {
  /** The part that will carry the record if no other follows it. */
  let held: StreamPart | undefined;
  let textMetadata: Metadata | undefined;

  function annotate(part: StreamPart): StreamPart[] {
    if (part.type === "source" || part.type === "raw") return [part];
    const before = held ? [held] : [];
    held = undefined;
    if (part.type === "finish") return ending(before[0], part, call);
    if (part.type === "text-start") textMetadata = part.providerMetadata;
    if (part.type === "text-end") held = { ...part, providerMetadata: part.providerMetadata ?? textMetadata };
    else if (isClientCall(part)) held = part;
    return held ? before : [...before, asConsult(part, call)];
  }

  const reader = stream.getReader();
  let isCancelled = false;
  async function pump(controller: ReadableStreamDefaultController<StreamPart>): Promise<void> {
    const enqueue = (part: StreamPart): void => void (isCancelled || controller.enqueue(part));
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      for (const part of annotate(next.value)) enqueue(part);
      call.shortcut?.follow(next.value, enqueue);
    }
    if (!isCancelled) controller.close();
  }
  return new ReadableStream({
    start: (controller) => void pump(controller).catch((error: unknown) => controller.error(error)),
    cancel(reason) {
      isCancelled = true;
      call.abort();
      return reader.cancel(reason);
    },
  });
}

function ending(last: StreamPart | undefined, finish: StreamPart & Finish, call: Call): StreamPart[] {
  const record = recordOf(call.history);
  const parts: StreamPart[] = last
    ? [carrying(last, record)]
    : [
        { type: "reasoning-start", id: METADATA_KEY },
        carrying({ type: "reasoning-end", id: METADATA_KEY }, record),
      ];
  if (call.error) parts.push({ type: "error", error: call.error });
  return [...parts, finished(finish, call)];
}

/** The provider takes a pause for an ordinary stop. */
function finished<T extends Finish>(finish: T, call: Call): T {
  const report = reportOn(call.history);
  let { finishReason } = finish;
  if (call.error) finishReason = { unified: "error", raw: call.error.code };
  else if (report.limit) finishReason = { unified: "other", raw: report.limit };
  return { ...carrying(finish, report), finishReason };
}

function asConsult<T extends Content | StreamPart>(part: T, { consults }: Call): T {
  if (!("toolName" in part)) return part;
  const outcome = consults.outcomes.get("toolCallId" in part ? part.toolCallId : part.id);
  if (!outcome) return part;
  const shown = { ...part, toolName: ADVISOR_NAME, dynamic: true };
  if (part.type !== "tool-result") return shown;
  return { ...(outcome.record ? carrying(shown, outcome.record) : shown), result: outcome.result };
}

function isClientCall(part: Content | StreamPart): boolean {
  return part.type === "tool-call" && !part.providerExecuted;
}

function carrying<const T extends object>(part: T, value: object): T {
  const { providerMetadata } = part as { providerMetadata?: Metadata };
  return { ...part, providerMetadata: { ...providerMetadata, [METADATA_KEY]: value } };
}
