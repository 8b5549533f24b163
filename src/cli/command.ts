import type { Command } from "commander";

/** The exit codes, which mean the same for every command. */
export const EXIT = { holds: 0, violated: 1, error: 2, inconclusive: 3 } as const;

/**
 * What each file in `commands/` exports as `define`. It adds arguments, options and an action to the command. The
 * action calls `exit` to give any code but 0, and throws an `RmcError` for bad input.
 */
export type DefineCommand = (command: Command, exit: (code: number) => void) => void;
