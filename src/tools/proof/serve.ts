// The solver's process: it answers each message, and ends with its parent.

import { createRequire } from "node:module";
import { messageOf } from "../../base/errors.ts";
import type { SolverQuery, SolverReply } from "./protocol.ts";
import { solveWithZ3, type Z3Api } from "./z3.ts";

/** `path` is that of z3-solver's entry. */
export function serveSolver(path: string): void {
  const load = async (): Promise<Z3Api> => (await createRequire(path)(path).init()).Z3;
  let z3: Promise<Z3Api> | undefined;
  const answer = async (query: SolverQuery): Promise<SolverReply> => {
    try {
      z3 ??= load();
      return await solveWithZ3(await z3, query);
    } catch (thrown) {
      return { status: "error", message: messageOf(thrown) };
    }
  };
  process.on("message", async (query: SolverQuery) => process.send?.(await answer(query)));
  // An orderly exit would wait for Z3's threads.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
}
