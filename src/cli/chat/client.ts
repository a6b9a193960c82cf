import Anthropic from "@anthropic-ai/sdk";
import { consult, type ScriptRequest, type Step, say } from "../../testing/index.ts";
import { Mistake } from "../exit.ts";
import type { Environment } from "../host.ts";
import { excerpt } from "../printable.ts";
import { simulatedClient } from "../simulated-client.ts";

export function realClient(env: Environment): Anthropic {
  const apiKey = env.ANTHROPIC_API_KEY?.trim();
  const authToken = env.ANTHROPIC_AUTH_TOKEN?.trim();
  if (!apiKey && !authToken) {
    throw new Mistake(
      "There is no API key. Create one in the Claude Console and set ANTHROPIC_API_KEY, or add --simulate to try chat without one.",
    );
  }
  return new Anthropic({ ...(apiKey ? { apiKey } : { authToken }), baseURL: env.ANTHROPIC_BASE_URL || null });
}

/** Consults once a turn, if it may. `isPaced` makes it about as slow as a model, for someone who is watching. */
export function rehearsalClient(isPaced: boolean): Anthropic {
  const script = ({ userText, advisor, step, resuming }: ScriptRequest): Step[] => {
    const reply = say(`This is a simulated reply to "${excerpt(userText, 40)}". No model has read it.`);
    if (!advisor || step > 0 || resuming) return [reply];
    const advice = consult("Simulated advice: start with the smallest change that could work.", {
      delayMs: isPaced ? 3000 : 0,
    });
    return [say("I'll consult the advisor first."), advice, reply];
  };
  return simulatedClient({
    script,
    // The seed makes the ids, which must not repeat when a chat is resumed.
    faults: { seed: Math.floor(Math.random() * 2 ** 31) },
    eventDelayMs: isPaced ? 25 : 0,
    deltaCharacters: 6,
  });
}
