/** A tracer provider that keeps its spans, in place of an application's exporter. */
import { INVALID_SPAN_CONTEXT, type TracerProvider, trace } from "@opentelemetry/api";

export function recordSpans() {
  const spans = [];
  function startSpan(name, { attributes }) {
    const record = { name, attributes: { ...attributes }, status: undefined, isOpen: true };
    spans.push(record);
    return Object.assign(trace.wrapSpanContext(INVALID_SPAN_CONTEXT), {
      isRecording: () => record.isOpen,
      setAttribute: (key, value) => (record.attributes[key] = value),
      setAttributes: (more) => Object.assign(record.attributes, more),
      setStatus: ({ code }) => (record.status = code),
      end: () => (record.isOpen = false),
    });
  }
  return { spans, tracerProvider: { getTracer: () => ({ startSpan }) } as TracerProvider };
}
