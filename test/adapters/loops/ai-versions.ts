import * as anthropic3 from "@ai-sdk/anthropic";
import * as anthropic4 from "@ai-sdk/anthropic-4";
import * as adapter from "advisor-machine/ai-sdk";
import * as ai6 from "ai";
import * as ai7 from "ai-7";
import { vi } from "vitest";

/** The adapter as an application on ai 7 loads it, where `@ai-sdk/anthropic` is release 4. */
async function loadWithProvider4(): Promise<typeof adapter> {
  vi.doMock("@ai-sdk/anthropic", () => anthropic4);
  vi.resetModules();
  const loaded = await import("advisor-machine/ai-sdk");
  vi.doUnmock("@ai-sdk/anthropic");
  return loaded;
}

globalThis.AI_SDK_LOG_WARNINGS = false;

export const AI_VERSIONS = [
  { name: "ai 6", specification: "v3", ai: ai6, anthropic: anthropic3, adapter },
  { name: "ai 7", specification: "v4", ai: ai7, anthropic: anthropic4, adapter: await loadWithProvider4() },
];

export type AiVersion = (typeof AI_VERSIONS)[number];
