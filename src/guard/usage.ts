import type { Signature } from "../options.ts";
import { GuardError } from "./errors.ts";

/** For `checkOptions` and `refuseStray`, so that a mistake in a call of the guard has the guard's own code. */
export function signatureOf(owner: string): Signature {
  return { owner, refuse: (message) => new GuardError("bad-usage", message) };
}
