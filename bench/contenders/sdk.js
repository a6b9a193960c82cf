/** The client and the tool of both the library and the SDK's runner. */
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { INVALID_SPAN_CONTEXT, trace } from "@opentelemetry/api";
import { FILE_TOOL } from "../task.js";

/** Spans that record and go nowhere, so that no exporter's work is counted. */
const startSpan = () =>
  Object.assign(trace.wrapSpanContext(INVALID_SPAN_CONTEXT), { isRecording: () => true });
const WATCHERS = {
  middleware: { middleware: [(request, next) => next(request)] },
  tracer: { openTelemetry: { tracerProvider: { getTracer: () => ({ startSpan }) } } },
};

export function createClient(baseURL, { fetch, watcher } = {}) {
  return new Anthropic({ apiKey: "bench", baseURL, fetch, ...WATCHERS[watcher] });
}

export function fileTool(run) {
  const { name, description, input_schema: inputSchema } = FILE_TOOL;
  return betaTool({ name, description, inputSchema, run });
}
