// Writes SMT-LIB, the solver's language.

/** An expression, as text. */
export type Term = string;

export function allOf(...terms: Term[]): Term {
  return `(and ${terms.join(" ")})`;
}

/** `body` holds of each step. */
export function everyStep(name: string, body: Term): Term {
  return `(forall ((${name} Int)) (=> (<= 1 ${name} tasks) ${body}))`;
}

/** `body` holds of each index of a list. */
export function everyIndex(name: string, list: string, body: Term): Term {
  return `(forall ((${name} Int)) (=> (and (<= 0 ${name}) (< ${name} ${list}.length)) ${body}))`;
}

/** `term`, once each variable has its new value. All new values are computed from the old ones. */
export function afterChanges(changes: Readonly<Record<string, Term>>, term: Term): Term {
  const bindings = Object.entries(changes).map(([name, value]) => `(${name} ${value})`);
  return `(let (${bindings.join(" ")}) ${term})`;
}
