import Anthropic from "@anthropic-ai/sdk";
import { priceUsage } from "advisor-machine";
import { createAdvisorFetch } from "advisor-machine/fetch";
import { tool } from "../../support/harness.ts";
import { ADVISOR_BETA, adapterOptions, advisorTool, BROKEN_MESSAGES, type OpenLoop, stored } from "./loop.ts";

/** The SDK's tool runner, with its defaults, and so with message threads. */
export function runnerLoop(stream: boolean): OpenLoop {
  return (setup) => {
    const { adapted, baseURL, model } = setup;
    const fetch = adapted
      ? createAdvisorFetch({ ...adapterOptions(setup), fetch: setup.fetch })
      : setup.fetch;
    const client = new Anthropic({ apiKey: "test", baseURL, fetch, logLevel: "off" });
    let messages = setup.broken ? BROKEN_MESSAGES : [];
    let costUsd = 0;
    return {
      async send(question, signal) {
        const runner = client.beta.messages.toolRunner(
          {
            model,
            max_tokens: 4096,
            stream,
            messages: [...messages, { role: "user", content: question }],
            tools: [tool("read", setup.read), ...(adapted ? [] : [advisorTool(setup)])],
            ...(!adapted && { betas: [ADVISOR_BETA] }),
          },
          { signal },
        );
        let text = "";
        try {
          for await (const item of runner) {
            const message = stream ? await item.finalMessage() : item;
            costUsd += priceUsage(message).costUsd;
            text += message.content.map((block) => block.text ?? "").join("");
          }
        } finally {
          messages = stored(runner.params.messages);
        }
        return text;
      },
      costUsd: () => costUsd,
    };
  };
}
