import type { Checklist } from "../checklist.ts";
import { isSameState } from "../expand/batch.ts";
import { wordsFor } from "../expand/bits.ts";
import type { Expander } from "../expand/expander.ts";
import type { Expansion } from "../expand/expansion.ts";
import type { RoundResult } from "./jobs.ts";

/** Sums up expansions in a round's result. In each method, the parents are the states from `words[at]` on. */
export class RoundRecorder {
  private readonly expander: Expander;
  private readonly truthWords: number;
  private readonly stepWords: number;
  private readonly seeksIdle: boolean;
  /** For each binding, 1 once it has changed a state. */
  private readonly moved: number[] = [];
  /** For each binding, the declared one that it counts as. */
  private readonly declaredOf: number[] = [];
  private declared = new Int32Array(0);

  constructor(expander: Expander, { predicates, stepPredicates, goals }: Checklist) {
    this.expander = expander;
    this.truthWords = wordsFor(predicates.length);
    this.stepWords = wordsFor(stepPredicates.length);
    this.seeksIdle = goals.some(({ property }) => property.form === "deadlockFree");
  }

  emptyResult(): RoundResult {
    const zeros = (): number[] => new Array(this.truthWords).fill(0);
    return {
      fired: new Array(this.countedBindings).fill(0),
      everTrue: zeros(),
      everFalse: zeros(),
      stuckFalse: zeros(),
      idleFalse: zeros(),
      stepFalse: new Array(this.stepWords).fill(0),
      moved: [],
      failure: undefined,
      spotCheck: undefined,
      left: [],
      needs: 0,
    };
  }

  /** Notes the expander's `truth`, for a state whose successors are not known. */
  noteTruth(round: RoundResult): void {
    for (let word = 0; word < this.truthWords; word++) {
      round.everTrue[word] |= this.expander.truth[word];
      round.everFalse[word] |= ~this.expander.truth[word];
    }
  }

  noteStates(round: RoundResult, expansion: Expansion, words: Int32Array, at: number): void {
    const { parents, marks, markWords } = expansion;
    for (let word = 0; word < this.truthWords; word++) {
      let everTrue = 0;
      let everFalse = 0;
      let stuckFalse = 0;
      for (let mark = 0, before = 0; mark < parents * markWords; mark += markWords) {
        const truth = marks[mark + 1 + word];
        everTrue |= truth;
        everFalse |= ~truth;
        stuckFalse |= marks[mark] === before ? ~truth : 0;
        before = marks[mark];
      }
      round.everTrue[word] |= everTrue;
      round.everFalse[word] |= everFalse;
      round.stuckFalse[word] |= stuckFalse;
    }
    if (this.seeksIdle) this.noteIdle(round, expansion, words, at);
  }

  noteSteps(round: RoundResult, expansion: Expansion, words: Int32Array, at: number): void {
    const { fired } = round;
    const { moved } = this;
    const { count } = expansion;
    const bindings = this.declaredIn(expansion);
    const length = this.countedBindings;
    while (fired.length < length) fired.push(0);
    while (moved.length < length) moved.push(0);
    let allMoved = 1;
    for (let position = 0; position < count; position++) {
      fired[bindings[position]]++;
      allMoved &= moved[bindings[position]];
    }
    if (allMoved === 0) this.noteMoves(round, expansion, bindings, words, at);
  }

  noteBrokenSteps({ stepFalse }: RoundResult, broken: Int32Array): void {
    for (let word = 0; word < this.stepWords; word++) stepFalse[word] |= broken[word];
  }

  private get countedBindings(): number {
    const { declared, bindings } = this.expander.stepper;
    return declared ?? bindings.length;
  }

  /** Threads do not agree on the indices of bindings that came from the state, so each counts as its template. */
  private declaredIn({ bindings, count }: Expansion): Int32Array {
    const { declaredOf } = this;
    const all = this.expander.stepper.bindings;
    if (all.length === this.countedBindings) return bindings;
    while (declaredOf.length < all.length) declaredOf.push(all[declaredOf.length].template ?? declaredOf.length);
    if (this.declared.length < count) this.declared = new Int32Array(bindings.length);
    for (let position = 0; position < count; position++) this.declared[position] = declaredOf[bindings[position]];
    return this.declared;
  }

  private noteIdle(round: RoundResult, expansion: Expansion, words: Int32Array, at: number): void {
    const { parents, marks, markWords, width } = expansion;
    for (let parent = 0, first = 0; parent < parents; first = marks[parent++ * markWords]) {
      if (!expansion.isIdle(first, marks[parent * markWords], words, at + parent * width)) continue;
      for (let word = 0; word < this.truthWords; word++) round.idleFalse[word] |= ~marks[parent * markWords + 1 + word];
    }
  }

  private noteMoves(
    round: RoundResult,
    expansion: Expansion,
    bindings: Int32Array,
    words: Int32Array,
    at: number,
  ): void {
    const { count, marks, markWords, width } = expansion;
    for (let position = 0, parent = 0; position < count; position++) {
      if (this.moved[bindings[position]] === 1) continue;
      while (marks[parent * markWords] <= position) parent++;
      if (isSameState(expansion.words, position * width, words, at + parent * width, width)) continue;
      this.moved[bindings[position]] = 1;
      round.moved.push(bindings[position]);
    }
  }
}
