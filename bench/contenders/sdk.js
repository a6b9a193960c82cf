/** The client and the tool of both the library and the SDK's runner. */
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { FILE_TOOL } from "../task.js";

export function createClient(baseURL, fetch) {
  return new Anthropic({ apiKey: "bench", baseURL, fetch });
}

export function fileTool(run) {
  const { name, description, input_schema: inputSchema } = FILE_TOOL;
  return betaTool({ name, description, inputSchema, run });
}
