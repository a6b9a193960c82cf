import { type Settings, type ToolMode, toolKey } from "../../machines/settings.ts";
import { ADVISOR_NAME, ADVISOR_TYPE } from "../protocol/blocks.ts";
import { isRecord } from "../protocol/json.ts";
import { demand, invalidOption, json, list } from "./checks.ts";
import type { Tool, TurnOptions } from "./options.ts";

/** The key that this tool's calls have. */
export function keyOf(tool: Tool): string {
  if ("name" in tool) return tool.name;
  if ("mcp_server_name" in tool) return `mcp:${tool.mcp_server_name}`;
  return toolKey({ name: "", toolset_name: tool.type.replace(/_toolset_\d+$/, "") });
}

export function resolveTools(options: TurnOptions): Pick<Settings, "tools" | "toolModes"> {
  const tools = list("tools", options.tools);
  const repeatable = list("repeatableTools", options.repeatableTools);
  const modes = new Map<string, ToolMode>();
  tools.forEach((tool, index) => {
    const name = `tools[${index}]`;
    checkTool(name, tool);
    const key = keyOf(tool);
    if (modes.has(key))
      throw invalidOption(`${name} repeats the name ${key}. Rename or remove one of the two.`);
    if (options.advisor && key === ADVISOR_NAME)
      throw invalidOption(`${name} is named advisor, like the advisor's own tool. Rename it.`);
    const runs = "run" in tool && tool.run !== undefined;
    modes.set(key, !runs ? "manual" : repeatable.includes(key) ? "repeatable" : "run");
  });
  const stray = repeatable.find((key) => modes.get(key) !== "repeatable");
  if (stray !== undefined)
    throw invalidOption(`repeatableTools names ${stray}, but no tool of that name has a run function.`);
  return { tools: json("tools", [...tools]), toolModes: Object.fromEntries(modes) };
}

function checkTool(name: string, tool: unknown): void {
  demand(isRecord(tool), name, "a tool", tool);
  if (tool.type === ADVISOR_TYPE)
    throw invalidOption(`${name} is the advisor tool. Give it as the advisor option, which manages it.`);
  demand(tool.run === undefined || typeof tool.run === "function", `${name}.run`, "a function", tool.run);
  if ((tool.type ?? "custom") !== "custom") {
    demand(typeof tool.type === "string", `${name}.type`, "a string", tool.type);
    return;
  }
  const isValid = typeof tool.name === "string" && /^[\w-]{1,128}$/.test(tool.name); // R6
  demand(isValid, `${name}.name`, "1 to 128 letters, digits, _ or -", tool.name);
  demand(isRecord(tool.input_schema), `${name}.input_schema`, "a JSON Schema object", tool.input_schema);
}
