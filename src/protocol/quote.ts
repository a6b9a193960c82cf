/**
 * Quotes a conversation for a client-side advisor, one JSON value to a line, so that nothing in it can
 * pass for a turn of its own or close the quotation.
 */
import type { BetaTextBlockParam } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { ADVISOR_NAME, blocksOf, isToolCall, type Message } from "./blocks.ts";
import { isRecord } from "./json.ts";

/** Opaque to any reader but the API. */
const OPAQUE = new Set(["signature", "encrypted_content", "encrypted_index", "cache_control"]);

function line(value: unknown, isVerbatim = false): string {
  const json = JSON.stringify(value, (key, field: unknown) => {
    if (isVerbatim) return field;
    if (OPAQUE.has(key)) return undefined;
    return isRecord(field) && field.type === "base64" ? `(${field.media_type}, not shown)` : field;
  });
  return `${json.replace(/<(\/?transcript)/gi, "\\u003c$1")}\n`;
}

/**
 * The conversation up to the call `callId`, from its last compaction. A text block ends at each
 * consult, so with `ttl` the next consult reads this one's prompt from the cache.
 */
export function quoteTranscript(
  { system, tools, messages }: { system: unknown; tools: unknown; messages: readonly Message[] },
  callId: string,
  ttl: "5m" | "1h" | null,
): Message {
  const all = messages.flatMap((message) =>
    blocksOf(message).map((block) => ({ role: message.role, block })),
  );
  const start = all.findLastIndex(({ block }) => block.type === "compaction" && block.content);
  const end = all.findLastIndex(({ block }) => isToolCall(block) && block.id === callId);

  const content: BetaTextBlockParam[] = [];
  let text = `<transcript>\n${line({ system, tools }, true)}`;
  for (const { role, block } of all.slice(Math.max(start, 0), end + 1)) {
    if (block.type === "redacted_thinking" || (block.type === "thinking" && !block.thinking)) continue;
    text += line({ role, ...block }, isToolCall(block));
    if (isToolCall(block) && block.name === ADVISOR_NAME) {
      content.push({ type: "text", text });
      text = "";
    }
  }
  if (ttl) Object.assign(content.at(-1) ?? {}, { cache_control: { type: "ephemeral", ttl } });
  return {
    role: "user",
    content: [...content, { type: "text", text: "</transcript>\nAdvise the executor." }],
  };
}
