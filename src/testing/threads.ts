/** Message threads: the server holds the conversation, and each response id continues it once. */
import { ApiFailure, refuse } from "./api-failure.ts";
import { digest } from "./digest.ts";
import type { Prompt } from "./prompt.ts";
import { RecentMap } from "./recent-map.ts";
import type { Block, WireRequest } from "./wire.ts";

const THREADS_BETA = "message-threads-2026-08-12";
const LIFETIME_MS = 300_000;
const FIXED = [
  "model",
  "tool_choice",
  "thinking",
  "mcp_servers",
  "context_management",
  "output_config",
  "cache_control",
];

/** A thread as of one response. */
interface Link {
  state: "streaming" | "open" | "continuing" | "continued" | "lost";
  fingerprint: string;
  expires: number;
  /** The whole conversation. Dropped once the link cannot be continued. */
  request?: WireRequest;
  /** The conversation as read. A continuation takes it, so after one that failed it is read again. */
  prompt?: Prompt;
}

export interface Expansion {
  /** The request as if it had been sent whole. */
  request: WireRequest;
  held?: { prompt: Prompt; length: number };
  /** Registers the response. The function returned is told, once, whether the thread can go on from it. */
  record?(id: string, content: Block[], prompt: Prompt): (continuable: boolean) => void;
}

export class Threads {
  readonly #links = new RecentMap<Link>(5000);
  readonly #supported: boolean;

  constructor(supported: boolean) {
    this.#supported = supported;
  }

  clear(): void {
    this.#links.clear();
  }

  expand(body: WireRequest, betas: readonly string[], now: number): Expansion {
    const { thread } = body;
    if (!thread) return { request: body };
    if (!betas.includes(THREADS_BETA)) refuse("R18", "thread: Extra inputs are not permitted");
    if (!this.#supported) {
      const message = "thread: message threads are not supported for this request";
      throw new ApiFailure(400, { message, errorCode: "thread_unsupported_request" });
    }
    const fingerprint = digest(
      FIXED.map((field) => body[field]),
      [...new Set(betas)].sort(),
      !body.fallbacks,
    );
    if (thread.type === "create") return { request: body, record: this.#recorder(body, fingerprint, now) };
    if (thread.type !== "continue") refuse("R18", "thread.type: Input should be 'create' or 'continue'");
    if (body.system || body.tools)
      refuse("thread", "thread: `system` and `tools` cannot be sent on a continue");

    const link = this.#find(thread.previous_message_id ?? "", fingerprint, now);
    const { system, tools, messages = [] } = link.request ?? {};
    const request = { ...body, system, tools, messages: messages.concat(body.messages) };
    const held = link.prompt && { prompt: link.prompt, length: messages.length };
    link.prompt = undefined;
    link.expires = now + LIFETIME_MS;
    return { request, held, record: this.#recorder(request, fingerprint, now, link) };
  }

  #find(id: string, fingerprint: string, now: number): Link {
    const link = this.#links.get(id);
    if (!link || link.state === "lost" || link.expires <= now) {
      throw new ApiFailure(404, {
        message: `thread: no thread ends in ${id}`,
        errorCode: "thread_not_found",
      });
    }
    const reject = (code: string, message: string) => refuse(code, `thread: ${message}`, code);
    if (link.state === "continued") reject("thread_already_continued", `${id} has already been continued`);
    if (link.state !== "open") reject("thread_continue_in_flight", "a request on this thread is in flight");
    if (link.fingerprint !== fingerprint) {
      reject("thread_fingerprint_mismatch", "the parameters differ from those the thread was created with");
    }
    return link;
  }

  #recorder(request: WireRequest, fingerprint: string, now: number, parent?: Link): Expansion["record"] {
    return (id, content, prompt) => {
      const messages = request.messages.concat(content.length > 0 ? [{ role: "assistant", content }] : []);
      const expires = now + LIFETIME_MS;
      const link: Link = {
        state: "streaming",
        fingerprint,
        expires,
        request: { ...request, messages },
        prompt,
      };
      this.#links.set(id, link);
      if (parent) retire(parent, "continuing");
      return (continuable) => {
        if (parent) retire(parent, "continued");
        if (continuable) link.state = "open";
        else retire(link, "lost");
      };
    };
  }
}

function retire(link: Link, state: Link["state"]): void {
  link.state = state;
  link.request = undefined;
  link.prompt = undefined;
}
