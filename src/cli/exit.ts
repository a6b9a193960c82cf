import { getSystemErrorMap } from "node:util";
import { messageOf } from "../protocol/errors.ts";

export const EXIT = {
  ok: 0,
  /** The history would be refused, or the turn did not complete. */
  no: 1,
  mistake: 2,
  defect: 70,
  interrupted: 130,
} as const;

/** Something that the user can put right. It is shown without a stack trace. */
export class Mistake extends Error {}

/** `attempt` completes "Cannot ...", as in `read chat.json`. */
export function fileMistake(attempt: string, error: unknown): Mistake {
  const [, reason] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
  return new Mistake(`Cannot ${attempt}: ${reason ?? messageOf(error)}.`, { cause: error });
}
