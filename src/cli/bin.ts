#!/usr/bin/env node
import { run } from "./program.ts";

// A reader such as `head` may leave early. The command still finishes, and its exit code stands.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

process.exitCode = await run(process.argv.slice(2), process);
