/** One measurement, in a process of its own: one contender runs one load. */
import { subscribe } from "node:diagnostics_channel";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { CONTENDERS } from "./contenders.js";
import { LOADS, WARM_UP_LOAD } from "./loads.js";
import { startProfile } from "./profile.js";
import { fileReader, PROMPT, WARM_UP } from "./task.js";

const [job] = await once(process, "message");
const { module, options } = CONTENDERS[job.contender];
const { connect } = await import(`./contenders/${module}.js`);
const converse = await connect(job.url, options ?? {});

const sockets = [];
subscribe("undici:client:connected", ({ socket }) => sockets.push(socket));
const bytesSent = () => sockets.reduce((sum, socket) => sum + socket.bytesWritten, 0);

async function run(load, prompt) {
  const seen = { textLength: 0, toolCalls: 0, inputLength: 0 };
  const delays = [];
  const read = fileReader(load.resultBytes);
  const started = performance.now();
  const conversations = Array.from({ length: load.conversations }, (_, index) =>
    converse({
      load,
      prompts: Array.from({ length: load.turns }, () => prompt),
      onText(text) {
        if (text) delays[index] ??= performance.now() - started;
        seen.textLength += text.length;
      },
      runTool({ path, content = "" }) {
        seen.toolCalls += 1;
        seen.inputLength += content.length;
        return read(path);
      },
    }),
  );
  return { kept: await Promise.all(conversations), seen, delays };
}

/** What is still held once garbage is gone. Buffers are released a moment after their owners. */
async function heldBytes() {
  globalThis.gc();
  await setTimeout(20);
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  return heapUsed + external;
}

async function measure() {
  const load = LOADS[job.load];
  if (!job.record) await run({ ...WARM_UP_LOAD, thread: load.thread }, WARM_UP);
  const stopProfile = job.profile && (await startProfile(job.profile));
  const before = {
    held: await heldBytes(),
    sent: bytesSent(),
    cpu: process.cpuUsage(),
    time: performance.now(),
  };
  const { kept, seen, delays } = await run(load, PROMPT);
  const { user, system } = process.cpuUsage(before.cpu);
  const wallMs = performance.now() - before.time;
  const peakBytes = process.resourceUsage().maxRSS * 1024;
  if (stopProfile) await stopProfile();
  return {
    seen,
    cpuMs: (user + system) / 1000,
    wallMs,
    peakBytes,
    heldBytes: (await heldBytes()) - before.held,
    sentBytes: bytesSent() - before.sent,
    firstTextMs: delays.sort((a, b) => a - b)[delays.length >> 1],
    transcriptBytes: (kept[0].transcript ?? []).reduce((sum, entry) => sum + JSON.stringify(entry).length, 0),
  };
}

const result = await measure().catch((error) => ({ error: error.message }));
process.send(result, () => process.exit());
