import { counted, dollars } from "../amounts.ts";
import { EXIT } from "../exit.ts";
import type { Host } from "../host.ts";
import { writeResult } from "../input/source.ts";
import { renderPage } from "../report/page.ts";
import { toStory } from "../report/story.ts";
import { simulatedClient } from "../simulated-client.ts";
import { Printer } from "../terminal/printer.ts";
import { play } from "./play.ts";
import { demoScript } from "./script.ts";

export interface DemoOptions {
  fast?: boolean;
  report?: string;
}

export async function demo(options: DemoOptions, host: Host): Promise<number> {
  const out = new Printer(host.stdout, host.env);
  const isPaced = out.isLive && !options.fast;
  const client = simulatedClient({
    script: demoScript(isPaced ? 2100 : 0),
    eventDelayMs: isPaced ? 25 : 0,
    deltaCharacters: 6,
  });

  out.line(["bold", "This conversation is simulated."], " The library and the SDK client are real; the");
  out.line("API's streaming replies are scripted. No key or network is used, nothing is billed.");
  const { usage, messages, transcript } = await play(client, out);

  out.line();
  out.line(["bold", `Simulated cost of ${counted(messages.length, "message")}: ${dollars(usage.costUsd)}`]);
  for (const [model, { costUsd }] of Object.entries(usage.byModel)) {
    out.line(`  ${model.padEnd(18)}${dollars(costUsd)}`);
  }
  if (options.report !== undefined) {
    const page = renderPage(toStory(transcript), { title: "The demo, simulated", remarks: [] });
    await writeResult(options.report, page, host);
    out.line(`Wrote ${options.report}.`);
  }
  return EXIT.ok;
}
