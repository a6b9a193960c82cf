/** The plainest loop that finishes a load: no checks, no retries, and one `JSON.stringify` for each request. */
import { ADVISOR_BETA, ADVISOR_TOOL, EXECUTOR, FILE_TOOL, MAX_TOKENS, SYSTEM } from "../task.js";

const HEADERS = {
  "content-type": "application/json",
  "x-api-key": "bench",
  "anthropic-version": "2026-10-21",
  "anthropic-beta": `${ADVISOR_BETA},message-threads-2026-08-12`,
};
const PREFIX = { system: SYSTEM, tools: [FILE_TOOL, ADVISOR_TOOL] };

export async function connect(url, { viaClient }) {
  const api = viaClient && (await import("./sdk.js")).createClient(url).beta.messages;
  const post = viaClient
    ? (body) => api.create({ stream: true }, { headers: HEADERS, body }).asResponse()
    : (body) => fetch(`${url}/v1/messages`, { method: "POST", headers: HEADERS, body });
  return async ({ load, prompts: [prompt], onText, runTool }) => {
    const messages = [{ role: "user", content: prompt }];
    let fields = { ...PREFIX, messages, thread: load.thread ? { type: "create" } : undefined };
    for (;;) {
      const body = JSON.stringify({ model: EXECUTOR, max_tokens: MAX_TOKENS, stream: true, ...fields });
      const { id, content } = await fold(await post(body), onText);
      messages.push({ role: "assistant", content });
      const call = content.at(-1);
      if (call.type !== "tool_use") return messages;
      const result = { type: "tool_result", tool_use_id: call.id, content: runTool(call.input) };
      messages.push({ role: "user", content: [result] });
      if (load.thread)
        fields = { messages: messages.slice(-1), thread: { type: "continue", previous_message_id: id } };
    }
  };
}

async function fold(response, onText) {
  const decoder = new TextDecoder();
  let message;
  let block;
  let json = "";
  let rest = "";
  for await (const chunk of response.body) {
    const lines = (rest + decoder.decode(chunk, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) {
      if (!line.startsWith("data:")) continue;
      const event = JSON.parse(line.slice(5));
      const { type, delta } = event;
      if (type === "message_start") message = event.message;
      else if (type === "content_block_start") {
        block = event.content_block;
        json = "";
        message.content.push(block);
      } else if (type === "content_block_stop" && json) block.input = JSON.parse(json);
      else if (delta?.type === "text_delta") {
        block.text += delta.text;
        onText(delta.text);
      } else if (delta?.type === "thinking_delta") block.thinking += delta.thinking;
      else if (delta?.type === "signature_delta") block.signature = delta.signature;
      else if (delta?.type === "input_json_delta") json += delta.partial_json;
    }
  }
  return message;
}
