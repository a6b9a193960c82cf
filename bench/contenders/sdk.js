/** The library's own copy of the SDK, so that both sides run the same code. LangChain brings another. */
import { betaTool } from "../../node_modules/@anthropic-ai/sdk/helpers/beta/json-schema.mjs";
import Anthropic from "../../node_modules/@anthropic-ai/sdk/index.mjs";
import { FILE_TOOL } from "../task.js";

export function createClient(baseURL) {
  return new Anthropic({ apiKey: "bench", baseURL });
}

export function fileTool(run) {
  const { name, description, input_schema: inputSchema } = FILE_TOOL;
  return betaTool({ name, description, inputSchema, run });
}
