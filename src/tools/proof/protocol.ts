// What passes between rmc and the process that runs the solver.

export interface SolverQuery {
  /** Declarations and assertions, in SMT-LIB. */
  readonly text: string;
  /** How many assertions the solver must find in it. */
  readonly assertions: number;
  /** Whether to look for a solution. Among arrays of any length that may never end; without it, expect `unknown`. */
  readonly seeksSolution: boolean;
  /** What to read from a solution: a constant's name and sort, and for an array, how many of its cells. */
  readonly read?: readonly { readonly name: string; readonly sort: string; readonly cells: number }[];
}

/** The constants that were read, by name. An array's cells start at 0. */
export type Solution = Readonly<Record<string, number | boolean | readonly (number | boolean)[]>>;

export type SolverAnswer =
  | { readonly status: "sat"; readonly solution: Solution }
  | { readonly status: "unsat" }
  | { readonly status: "unknown"; readonly reason: string };

export type SolverReply = SolverAnswer | { readonly status: "error"; readonly message: string };

export type AskSolver = (query: SolverQuery) => Promise<SolverAnswer>;
