import { writeFileSync } from "node:fs";
import { Session } from "node:inspector/promises";

/** Starts a CPU profile, and returns the function that stops it and writes it to `path`. */
export async function startProfile(path) {
  const session = new Session();
  session.connect();
  await session.post("Profiler.enable");
  await session.post("Profiler.setSamplingInterval", { interval: 200 });
  await session.post("Profiler.start");
  return async () => writeFileSync(path, JSON.stringify((await session.post("Profiler.stop")).profile));
}
