import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { createConversation } from "advisor-machine";
import { tool } from "../../support/harness.ts";
import { adapterOptions, BROKEN_MESSAGES, type OpenLoop } from "./loop.ts";

/** Each client is handed its credentials, so it looks for none. */
export const CLOUDS = {
  Bedrock: {
    id: (model: string) => `us.anthropic.${model}`,
    connect: ({ baseURL, fetch }) =>
      new AnthropicBedrock({
        baseURL,
        fetch,
        apiKey: null,
        awsRegion: "us-east-1",
        awsAccessKey: "dummy",
        awsSecretKey: "dummy",
        providerChainResolver: async () => async () => ({ accessKeyId: "dummy", secretAccessKey: "dummy" }),
      }),
  },
  Vertex: {
    id: (model: string) => model,
    connect: ({ baseURL, fetch }) =>
      new AnthropicVertex({
        baseURL,
        fetch,
        region: "us-east5",
        projectId: "dummy",
        authClient: { getRequestHeaders: async () => new Headers({ authorization: "Bearer dummy" }) },
      }),
  },
  Foundry: {
    id: (model: string) => model,
    connect: ({ baseURL, fetch }) =>
      new AnthropicFoundry({ baseURL: `${baseURL}/anthropic/`, fetch, apiKey: "dummy" }),
  },
};

/** The conversation object over a cloud client. */
export function cloudLoop(cloud: keyof typeof CLOUDS): OpenLoop {
  const { id, connect } = CLOUDS[cloud];
  return (setup) => {
    const conversation = createConversation({
      ...adapterOptions(setup),
      client: connect(setup),
      model: id(setup.model),
      advisor: { ...setup.advisor, model: id(setup.advisor.model), mode: "client" },
      tools: [tool("read", setup.read)],
      messages: setup.broken ? BROKEN_MESSAGES : [],
    });
    return {
      async send(question, signal) {
        const { status, text } = await conversation.send(question, { signal });
        if (status === "aborted") throw signal.reason;
        return text;
      },
      costUsd: () => conversation.usage.costUsd,
    };
  };
}
