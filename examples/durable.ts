/** A process is killed while a tool runs, and another finishes the turn. It needs no API key. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { betaTool } from "@anthropic-ai/sdk/helpers/beta/json-schema";
import { openConversation } from "advisor-machine";
import { fileStore } from "advisor-machine/stores/file";
import { callTool, consult, createSimulator, say } from "advisor-machine/testing";

const [, script = "", childFolder] = process.argv;
const folder = childFolder ?? mkdtempSync(join(tmpdir(), "durable-example-"));

const simulator = createSimulator({
  script: ({ step }) =>
    step === 0
      ? [consult("Deploy to one region first."), callTool("deploy")]
      : [say("The deploy was interrupted, so I will check its state before I try again.")],
});

const deploy = betaTool({
  name: "deploy",
  description: "Deploys the service.",
  inputSchema: { type: "object" },
  run: () => String(process.kill(process.pid, "SIGKILL")),
});

if (!childFolder) {
  const { signal } = spawnSync(process.execPath, [...process.execArgv, script, folder], { stdio: "inherit" });
  console.log(`The first process ended by ${signal}.`);
}

const conversation = await openConversation({
  store: fileStore(folder),
  id: "release",
  client: new Anthropic({ apiKey: "test", fetch: simulator.fetch }),
  model: "claude-sonnet-5",
  advisor: { model: "claude-opus-4-8", maxCalls: 1 },
  tools: [deploy],
});

const isNew = conversation.transcript.length === 0;
const { text, consults } = await (isNew ? conversation.send("Ship the release.") : conversation.resume());
console.log(`Advice kept: ${consults[0]?.text}`);
console.log(text);
rmSync(folder, { recursive: true });
