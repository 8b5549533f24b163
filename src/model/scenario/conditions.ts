// Evaluates properties, `when` and `until`, each only once for the parts of a state that it reads.
import { evaluate, impure } from "../callbacks.ts";
import type { Predicate } from "../definition.ts";
import type { Budgets } from "./budgets.ts";
import type { RealCode, Surroundings } from "./code.ts";
import type { Plan } from "./plan.ts";
import type { ProcessStates } from "./process.ts";

/** A state's words: its budget, then each copy of each process, then each service. */
export type StateWords = ArrayLike<number>;

/** A decision tree. A branch names the word that the condition read next. */
type Tree = boolean | { readonly word: number; readonly branches: Map<number, Tree> };

export class Conditions {
  private readonly trees = new WeakMap<object, Tree>();
  private readonly plan: Plan;
  private readonly code: RealCode;
  private readonly processes: ProcessStates;
  private readonly budgets: Budgets;

  constructor(plan: Plan, code: RealCode, processes: ProcessStates, budgets: Budgets) {
    this.plan = plan;
    this.code = code;
    this.processes = processes;
    this.budgets = budgets;
  }

  /** What is known of a condition at a state. `key` stands for the condition. */
  known(key: object, words: StateWords, at: number): boolean | undefined {
    let tree = this.trees.get(key);
    while (typeof tree === "object") tree = tree.branches.get(this.seenAt(words, at, tree.word));
    return tree;
  }

  holds(predicate: Predicate, words: StateWords, at: number): boolean {
    const known = this.known(predicate, words, at);
    if (known !== undefined) return known;
    this.code.watch(predicate);
    return this.learn(predicate, predicate, words, at);
  }

  learn(key: object, predicate: Predicate, words: StateWords, at: number): boolean {
    const read = new Set<number>();
    const answer = this.read(words, at, predicate.owner, (state) => evaluate(predicate, state), read);
    const grown = (tree: Tree | undefined, [word, ...rest]: readonly number[]): Tree => {
      if (tree === undefined && word === undefined) return answer;
      const node = tree ?? { word, branches: new Map() };
      if (typeof node === "boolean" || node.word !== word) throw impure(predicate.owner, predicate.site);
      const seen = this.seenAt(words, at, word);
      node.branches.set(seen, grown(node.branches.get(seen), rest));
      return node;
    };
    this.trees.set(key, grown(this.trees.get(key), [...read]));
    return answer;
  }

  /** Shows the user's function a state, and adds to `read` each word that it looks at. */
  read<T>(words: StateWords, at: number, owner: string, reader: (state: unknown) => T, read = new Set<number>()): T {
    const { processes } = this.plan;
    const look = (word: number): number => {
      read.add(word);
      return words[at + word];
    };
    const surroundings: Surroundings = {
      service: (index) => this.code.serviceById(look(1 + processes.length + index)),
      processes: (name) =>
        processes.flatMap((each, index) => (each.name === name ? this.processes.byId[look(1 + index)] : [])),
      clock: () => this.budgets.byId[look(0)].clock,
    };
    return this.code.read(surroundings, owner, reader);
  }

  /** As much of a word as a condition can see. */
  private seenAt(words: StateWords, at: number, word: number): number {
    if (word > this.plan.processes.length) return words[at + word];
    return word === 0 ? this.budgets.byId[words[at]].clock : this.processes.byId[words[at + word]].outlook;
  }
}
