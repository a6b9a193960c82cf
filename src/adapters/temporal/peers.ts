import { ConversationError } from "../../protocol/errors.ts";

/** Awaits the import of an optional peer, and names the package if it is not installed. */
export async function loadPeer<Module>(name: string, loading: Promise<Module>): Promise<Module> {
  try {
    return await loading;
  } catch (cause) {
    if (!/MODULE_NOT_FOUND$/.test(String((cause as NodeJS.ErrnoException).code))) throw cause;
    const message = `advisor-machine/temporal needs the package ${name}. Install it with: npm install ${name}`;
    throw new ConversationError("missing_peer", message, { cause });
  }
}
