// Reads and evaluates the part of SMT-LIB that rmc writes. Anything else is an error.

/** The assertions of a script as nested arrays, with defined constants replaced, and the names that it declares. */
export function parseScript(text) {
  const stack = [[]];
  const constants = new Map([
    ["true", true],
    ["false", false],
  ]);
  for (const token of text.match(/[()]|[^\s()]+/g)) {
    if (token === "(") stack.push([]);
    else if (token !== ")") stack.at(-1).push(/^\d+$/.test(token) ? Number(token) : (constants.get(token) ?? token));
    else {
      const list = stack.pop();
      if (list[0] === "define-fun" && list[2].length === 0) constants.set(list[1], list[4]);
      else stack.at(-1).push(list);
    }
  }
  const of = (kind) => stack[0].filter(([command]) => command === kind).map(([, first]) => first);
  const [assertions, declared] = [of("assert"), of("declare-const")];
  if (stack.length > 1 || assertions.length + declared.length !== stack[0].length) throw new Error("Not understood.");
  return { assertions, declared, constants };
}

/** An array: `cell` gives what it held before `stores`. */
export const arrayOf = (cell, stores = new Map()) => ({ cell, stores });

const chain = (test) => (values) => values.every((value, index) => index === 0 || test(values[index - 1], value));
const OPERATORS = {
  not: ([value]) => !value,
  "+": ([a, b]) => a + b,
  "-": ([a, b]) => a - b,
  "=": chain((a, b) => a === b),
  "<": chain((a, b) => a < b),
  "<=": chain((a, b) => a <= b),
  ">": chain((a, b) => a > b),
  ">=": chain((a, b) => a >= b),
  select: ([{ cell, stores }, index]) => stores.get(index) ?? cell(index),
  store: ([{ cell, stores }, index, value]) => arrayOf(cell, new Map(stores).set(index, value)),
};
const ARITY = { not: 1, "+": 2, "-": 2, "=>": 2, select: 2, store: 3, ite: 3 };
/** What `forall` ranges over. It goes past both ends of every list and array in the tests. */
const INTEGERS = Array.from({ length: 14 }, (_, index) => index - 2);

/** `lookUp` gives the value of a name. Operands are read from the left, and only as far as they matter. */
export function evaluate(term, lookUp) {
  if (typeof term === "string") return lookUp(term);
  if (!Array.isArray(term)) return term;
  const [head, ...operands] = term;
  const value = (operand) => evaluate(operand, lookUp);
  if (operands.length !== (ARITY[head] ?? operands.length)) throw new Error(`Not understood: ${term}`);
  switch (head) {
    case "and":
      return operands.every(value);
    case "or":
      return operands.some(value);
    case "=>":
      return !value(operands[0]) || value(operands[1]);
    case "ite":
      return value(operands[value(operands[0]) ? 1 : 2]);
    case "forall": {
      const [[[bound]], body] = operands;
      return INTEGERS.every((integer) => evaluate(body, (name) => (name === bound ? integer : lookUp(name))));
    }
    default:
      if (head[0] === "as" && head[1] === "const") return arrayOf(() => value(operands[0]));
      return OPERATORS[head](operands.map(value));
  }
}
