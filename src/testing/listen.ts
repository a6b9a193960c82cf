import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { ApiFailure } from "./api-failure.ts";
import type { Handler } from "./fetch.ts";
import { errorReply, type Reply } from "./frames.ts";
import { type Chunking, toBody } from "./response-body.ts";
import type { HttpRequest } from "./route.ts";

export interface SimulatorServer {
  /** The client's `baseURL`. */
  url: string;
  /** Stops the server and cuts every connection. */
  close(): Promise<void>;
}

export async function listen(handle: Handler, port: number, chunking?: Chunking): Promise<SimulatorServer> {
  // A specifier that is not a literal keeps bundlers for the browser from resolving it.
  const specifier = "node:http";
  const http: typeof import("node:http") = await import(/* @vite-ignore */ specifier);
  const server = http.createServer(async (request, response) => {
    const left = new AbortController();
    response.on("close", () => left.abort());
    try {
      const reply = answer(handle, await receive(request));
      if (reply) await send(reply, toBody(reply, left.signal, chunking), response);
      else response.destroy();
    } catch {
      // A scripted reset, or the client has left. Either way, what was written goes out first.
      response.socket?.destroySoon();
    }
  });
  await new Promise<void>((resolve, reject) =>
    server.once("error", reject).listen(port, "127.0.0.1", resolve),
  );
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

async function receive(request: IncomingMessage): Promise<HttpRequest> {
  const headers = new Headers();
  for (const [name, value] of Object.entries(request.headers)) headers.set(name, String(value));
  let text = "";
  for await (const piece of request.setEncoding("utf8")) text += piece;
  return { method: request.method ?? "GET", url: request.url ?? "/", headers, text };
}

/** A script that throws has no caller to throw to, so the client is told. */
function answer(handle: Handler, request: HttpRequest): Reply | undefined {
  try {
    return handle(request);
  } catch (error) {
    const failure = {
      message: `The simulator's script threw: ${error}`,
      headers: { "x-should-retry": "false" },
    };
    return errorReply(new ApiFailure(500, failure), "req_script");
  }
}

async function send(reply: Reply, body: ReadableStream<Uint8Array>, response: ServerResponse): Promise<void> {
  response.writeHead(reply.status, reply.headers).flushHeaders();
  try {
    for await (const chunk of body) {
      if (!response.write(chunk) && !response.destroyed) await drained(response);
    }
  } finally {
    response.socket?.uncork();
  }
  response.end();
}

function drained(response: ServerResponse): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      response.off("drain", done).off("close", done);
      resolve();
    };
    response.on("drain", done).on("close", done);
  });
}
