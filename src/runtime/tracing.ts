/** Lets the client's OpenTelemetry span see a response that we read raw. */
import type { BaseAnthropic } from "@anthropic-ai/sdk/client";
import { turnToFinish } from "./lockstep.ts";

export type Traceable = Partial<Pick<BaseAnthropic, "openTelemetry">>;

export interface TracedCall {
  withResponse(): Promise<{ data: AsyncIterable<unknown>; response: Response }>;
}

/** Where every copy of the OpenTelemetry API keeps what the application has registered. */
const REGISTERED = Symbol.for("opentelemetry.js.api.1");

export function isTraced({ openTelemetry }: Traceable): boolean {
  return Boolean(
    openTelemetry?.traces.enabled &&
      (openTelemetry.tracerProvider ?? Reflect.get(globalThis, REGISTERED)?.trace),
  );
}

/** For an aborted request: when its span is over. A caller may flush spans as soon as the turn has ended. */
export const spanEnds = new WeakMap<AbortSignal, Promise<void>>();

/** A span lasts, and gathers usage, for as long as the SDK's own stream is read. So that is read too. */
export async function sendTraced(
  send: (signal: AbortSignal) => TracedCall,
  signal: AbortSignal,
): Promise<Response> {
  // We abort as soon as we read an error. The span is to record the error, so it must read it first.
  const late = new AbortController();
  signal.addEventListener("abort", () =>
    spanEnds.set(
      signal,
      turnToFinish()
        .then(() => late.abort())
        .then(turnToFinish),
    ),
  );
  const { data, response } = await send(late.signal).withResponse();
  const ours = response.clone();
  // Whatever breaks the SDK's copy breaks ours, and is reported from there.
  drain(data).catch(() => {});
  return ours;
}

async function drain(events: AsyncIterable<unknown>): Promise<void> {
  for await (const _ of events);
}
