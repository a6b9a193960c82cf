import Anthropic from "@anthropic-ai/sdk";
import { createSimulator, type SimulatorOptions } from "../testing/index.ts";

/** The real SDK client, wired to a simulator in this process. It takes no key or address from the environment. */
export function simulatedClient(options: SimulatorOptions): Anthropic {
  return new Anthropic({
    apiKey: "simulated",
    webhookKey: null,
    baseURL: "http://simulator.invalid",
    logLevel: "off",
    fetch: createSimulator({ record: false, ...options }).fetch,
  });
}
