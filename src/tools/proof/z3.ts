// Answers queries with z3-solver's C-like API.

import type { init, Z3_ast, Z3_context, Z3_model, Z3_sort } from "z3-solver";
import type { Solution, SolverAnswer, SolverQuery } from "./protocol.ts";

export type Z3Api = Awaited<ReturnType<typeof init>>["Z3"];

/** Z3_lbool and Z3_error_code. Importing them would load the package from here, and not from where it was found. */
const [UNSATISFIABLE, SATISFIABLE] = [-1, 1];
const NO_ERROR = 0;

/** Each query has a context of its own, so that none can leave anything behind for the next. */
export async function solveWithZ3(z3: Z3Api, query: SolverQuery): Promise<SolverAnswer> {
  const config = z3.mk_config();
  const context = z3.mk_context(config);
  z3.del_config(config);
  try {
    return await new Z3Session(z3, context).solve(query);
  } finally {
    z3.del_context(context);
  }
}

class Z3Session {
  private readonly z3: Z3Api;
  private readonly context: Z3_context;

  constructor(z3: Z3Api, context: Z3_context) {
    this.z3 = z3;
    this.context = context;
  }

  async solve({ text, assertions, seeksSolution, read = [] }: SolverQuery): Promise<SolverAnswer> {
    const { z3, context } = this;
    const solver = this.checked(z3.mk_simple_solver(context));
    z3.solver_inc_ref(context, solver);
    const settings = z3.mk_params(context);
    z3.params_inc_ref(context, settings);
    // Model-based quantifier instantiation. Without it Z3 only matches patterns, which is enough for these proofs.
    z3.params_set_bool(context, settings, z3.mk_string_symbol(context, "mbqi"), seeksSolution);
    this.checked(z3.solver_set_params(context, solver, settings));
    // Never `eval_smtlib2_string`: it hands another thread a string on a stack that this one goes on using, and has
    // answered `unsat` to what was left of it. This call reads the text before it returns.
    const terms = this.checked(z3.parse_smtlib2_string(context, text, [], [], [], []));
    z3.ast_vector_inc_ref(context, terms);
    const found = z3.ast_vector_size(context, terms);
    if (found !== assertions) throw new Error(`It read ${found} of ${assertions} assertions.`);
    for (let index = 0; index < found; index++) {
      this.checked(z3.solver_assert(context, solver, z3.ast_vector_get(context, terms, index)));
    }

    const status: number = this.checked(await z3.solver_check(context, solver));
    if (status === UNSATISFIABLE) return { status: "unsat" };
    if (status !== SATISFIABLE) return { status: "unknown", reason: z3.solver_get_reason_unknown(context, solver) };
    const model = this.checked(z3.solver_get_model(context, solver));
    z3.model_inc_ref(context, model);
    const entries = read.map(({ name, sort, cells }): [string, Solution[string]] => {
      const constant = z3.mk_const(context, z3.mk_string_symbol(context, name), this.sortOf(sort));
      const cell = (index: number): Z3_ast =>
        z3.mk_select(context, constant, z3.mk_int(context, index, this.sortOf("Int")));
      if (!sort.startsWith("(Array")) return [name, this.valueIn(model, constant)];
      return [name, Array.from({ length: cells }, (_, index) => this.valueIn(model, cell(index)))];
    });
    return { status: "sat", solution: Object.fromEntries(entries) };
  }

  private sortOf(sort: string): Z3_sort {
    const { z3, context } = this;
    const [, cell] = /^\(Array Int (\w+)\)$/.exec(sort) ?? [];
    if (cell !== undefined) return z3.mk_array_sort(context, this.sortOf("Int"), this.sortOf(cell));
    return sort === "Bool" ? z3.mk_bool_sort(context) : z3.mk_int_sort(context);
  }

  private valueIn(model: Z3_model, term: Z3_ast): number | boolean {
    const value = this.checked(this.z3.model_eval(this.context, model, term, true));
    const text = value === null ? "nothing" : this.z3.ast_to_string(this.context, value);
    if (text === "true" || text === "false") return text === "true";
    if (/^(\d+|\(- \d+\))$/.test(text)) return Number(text.replace(/[() ]/g, ""));
    throw new Error(`It gave ${text} for a value.`);
  }

  /** Z3 does not throw. It sets a code, which the next call clears. */
  private checked<T>(result: T): T {
    const code = this.z3.get_error_code(this.context);
    if ((code as number) !== NO_ERROR) throw new Error(this.z3.get_error_msg(this.context, code).trim());
    return result;
  }
}
