import { scatter } from "../../base/random.ts";
import type { Calls } from "../../model/schema/calls.ts";
import { type Cell, maskOf } from "../../model/schema/layout.ts";
import type { Slot, Slots } from "../../model/schema/slots.ts";
import { symmetriesIn } from "../../model/shape.ts";
import { universeOf } from "../../model/values/universe.ts";
import { type Address, addressesIn, type Renaming, renamed, sketchOf } from "./places.ts";

export type Packing = Pick<Calls, "shape" | "codec" | "slots">;

/**
 * Renames the symmetric values of packed states, and tells them apart by their part in one. All the values are numbered
 * in one row, in which each `t.symmetric` is a run.
 */
export class Renamings {
  readonly names: readonly string[];
  /** For each value, the number of the first of its run. */
  readonly firstOf: readonly number[];
  private readonly slots: Slots;
  private readonly collections: readonly Address[];
  private readonly collectionAt: ReadonlyMap<string, number>;
  /** At `low * names.length + high`, the cells that trade places, as `word, shift, word, shift, mask`. */
  private readonly trades: number[][];
  /** At the first of a run, the cells that hold one of its values, as `word, shift, mask`. */
  private readonly pointers: number[][];
  /**
   * For each cell that involves a value: `word, shift, mask`, the first of the run that it holds or -1, how many values its
   * address involves, and for each its number and a hash of its role there. No renaming changes a hash.
   */
  private readonly facts: number[] = [];
  /** The facts of the cells that hold a value, and for each bit of the others `value, weight` for each that it involves. */
  private readonly pointerFacts: number[] = [];
  private readonly weights: number[][];
  private slotsSeen = 0;

  constructor({ shape, codec, slots }: Packing) {
    const runs = symmetriesIn(shape);
    this.names = runs.flat();
    this.firstOf = runs.flatMap((run) => run.map(() => this.names.indexOf(run[0])));
    this.slots = slots;
    this.trades = Array.from({ length: this.names.length ** 2 }, () => []);
    this.weights = Array.from({ length: 32 * codec.width }, () => []);
    this.pointers = this.names.map(() => []);
    const { cells, collections } = addressesIn(shape, codec.root);
    this.collections = collections;
    this.collectionAt = new Map(collections.map((address, id) => [textOf(address), id]));
    const cellAt = new Map(cells.map((each) => [textOf(each), each.cell]));
    for (const { cell, holds, ...address } of cells) {
      const partnerOf = (rename: Renaming): Cell => cellAt.get(textOf(address, rename)) as Cell;
      this.add(cell, (me) => roleIn(address, me), partnerOf, holds ? this.names.indexOf(holds[0]) : -1);
    }
  }

  /** Takes in the slots that are new, and makes one for each renaming of their members. */
  catchUp(): void {
    const { all } = this.slots;
    while (this.slotsSeen < all.length) this.addSlot(all[this.slotsSeen++]);
  }

  /** Swaps two values of one run, the lower first, throughout the state at `words[0]`. */
  swap(words: Int32Array, low: number, high: number): void {
    const trades = this.trades[low * this.names.length + high];
    for (let at = 0; at < trades.length; at += 5) {
      const change =
        ((words[trades[at]] >> trades[at + 1]) ^ (words[trades[at + 2]] >> trades[at + 3])) & trades[at + 4];
      words[trades[at]] ^= change << trades[at + 1];
      words[trades[at + 2]] ^= change << trades[at + 3];
    }
    const first = this.firstOf[low];
    const pointers = this.pointers[first];
    const one = low - first + 1;
    const other = high - first + 1;
    for (let at = 0; at < pointers.length; at += 3) {
      const value = (words[pointers[at]] >> pointers[at + 1]) & pointers[at + 2];
      if (value === one || value === other) words[pointers[at]] ^= (one ^ other) << pointers[at + 1];
    }
  }

  /** A first `refine`, from colours that are equal within each run. It is several times quicker, and nearly as good. */
  colour(words: Int32Array, colours: Int32Array, refined: Int32Array): void {
    const { weights } = this;
    this.refine(words, colours, refined, this.pointerFacts);
    for (let word = 0; word < words.length; word++) {
      for (let bits = words[word]; bits !== 0; bits &= (bits - 1) | 0) {
        const own = weights[32 * word + 31 - Math.clz32(bits & ((0 - bits) | 0))];
        for (let at = 0; at < own.length; at += 2) refined[own[at]] = (refined[own[at]] + own[at + 1]) | 0;
      }
    }
  }

  /** Gives each value a new colour, from its old one and from the colours of the values that it shares a cell with. */
  refine(words: Int32Array, colours: Int32Array, refined: Int32Array, facts = this.facts): void {
    for (let value = 0; value < colours.length; value++) refined[value] = scatter(colours[value]);
    for (let at = 0; at < facts.length; at += 5 + 2 * facts[at + 4]) {
      const content = (words[facts[at]] >> facts[at + 1]) & facts[at + 2];
      if (content === 0) continue;
      const held = facts[at + 3] < 0 ? -1 : facts[at + 3] + content - 1;
      const end = at + 5 + 2 * facts[at + 4];
      let hash = held < 0 ? content : colours[held];
      for (let part = at + 5; part < end; part += 2) {
        const value = facts[part];
        hash = (hash + Math.imul(facts[part + 1], value < 0 ? 1 : colours[value] + (value === held ? 2 : 1))) | 0;
      }
      hash = scatter(hash) | 0;
      for (let part = at + 5; part < end; part += 2) {
        if (facts[part] >= 0) refined[facts[part]] += Math.imul(hash, facts[part + 1]);
      }
      if (held >= 0) refined[held] += hash;
    }
  }

  private addSlot(slot: Slot): void {
    const { place, member } = slot;
    const address = this.collections[place];
    const { of } = this.slots.places[place].shape;
    const partnerOf = (rename: Renaming): Cell =>
      this.slots.slotFor(
        this.collectionAt.get(textOf(address, rename)) as number,
        universeOf(of).numberOf(renamed(of, member, rename)),
      );
    this.add(slot, (me) => roleIn(address, me) + sketchOf(of, member, me), partnerOf, -1);
  }

  /** `roleOf` says how the cell involves a name. It gives the same for no name as for one that the cell does not involve. */
  private add(cell: Cell, roleOf: (me?: string) => string, partnerOf: (rename: Renaming) => Cell, holds: number): void {
    const { names, firstOf } = this;
    const none = roleOf();
    const roles = names.map(roleOf);
    const involved = names.flatMap((_, value) => (roles[value] === none ? [] : [value, hashOf(roles[value])]));
    if (holds < 0 && involved.length === 0) return;
    if (holds >= 0) this.pointers[holds].push(cell.word, cell.shift, maskOf(cell));
    const parts = involved.length > 0 ? involved : [-1, hashOf(none)];
    const fact = [cell.word, cell.shift, maskOf(cell), holds, parts.length / 2, ...parts];
    this.facts.push(...fact);
    if (holds >= 0) this.pointerFacts.push(...fact);
    for (let bit = 0; holds < 0 && bit < cell.bits; bit++) {
      this.weights[32 * cell.word + cell.shift + bit] = involved.map((part, at) =>
        at % 2 === 0 ? part : scatter(part + bit) | 0,
      );
    }
    for (let high = 1; high < names.length; high++) {
      for (let low = firstOf[high]; low < high; low++) {
        if (roles[low] === none && roles[high] === none) continue;
        const other = partnerOf((name) =>
          name === names[low] ? names[high] : name === names[high] ? names[low] : name,
        );
        if (32 * other.word + other.shift <= 32 * cell.word + cell.shift) continue;
        this.trades[low * names.length + high].push(cell.word, cell.shift, other.word, other.shift, maskOf(cell));
      }
    }
  }
}

function textOf({ path, names }: Address, rename: Renaming = String): string {
  return JSON.stringify([path, ...names.map((name) => rename(name))]);
}

function roleIn(address: Address, me: string | undefined): string {
  return textOf(address, (name) => (name === me ? "me" : ""));
}

/** It is odd, so that multiplying by it loses nothing. */
function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = scatter(hash + text.charCodeAt(at) + 1);
  return hash | 1;
}
