// A set of records may have a million possible members, of which a few dozen ever occur. So a packed state ends in a
// few spare words, and a member gets its bits there when it is first seen in a collection.
import { grouped } from "../../base/text.ts";
import { type ModelError, SpotCheckError } from "../model-error.ts";
import { type Shape, shapesIn } from "../shape.ts";
import { copiesIn, putMember, ValueSet } from "../values/collections.ts";
import { universeOf } from "../values/universe.ts";
import { bitsFor, type Cell, type CollectionLayout, layOut, maskOf } from "./layout.ts";
import { TextRegistry } from "./registry.ts";

/** The cell that holds how many copies one collection has of one member. */
export interface Slot extends Cell {
  /** The collection's `id`, and the member's number in its universe. */
  readonly place: number;
  readonly number: number;
  readonly member: unknown;
}

/** Room is counted in 32 slots. */
export const FIRST_ROOM = 2;
const MOST_WORDS = 2048;
const OUT_OF_ROOM = "The members that have occurred need a wider state.";

/** Whether a search that threw this must start again with more room. It may have crossed threads. */
export function isOutOfRoom(error: unknown): boolean {
  return error instanceof SpotCheckError && error.message === OUT_OF_ROOM;
}

export function outOfRoom(): SpotCheckError {
  return new SpotCheckError("too-large", OUT_OF_ROOM);
}

export class Slots {
  /** In the order that they were made, which is a race among threads. Nothing that a user sees may depend on it. */
  readonly all: Slot[] = [];
  readonly registry = new TextRegistry();
  readonly places: readonly CollectionLayout[];
  room: number;
  private readonly firstWord: number;
  /** For each place, its slots by the number of their member, and in that order. */
  private readonly numbered: Map<number, Slot>[];
  private readonly sorted: Slot[][];
  private usedBits = 0;

  constructor(shape: Shape, room: number) {
    const layout = [...shapesIn(shape)].some(({ kind }) => kind === "collection") ? layOut(shape) : undefined;
    this.places = layout?.collections ?? [];
    this.firstWord = layout?.width ?? 0;
    this.room = room;
    this.numbered = this.places.map(() => new Map());
    this.sorted = this.places.map(() => []);
  }

  /** The spare words in a state: enough for its room, or else for every possible member. */
  get words(): number {
    const { places } = this;
    const possible = places.reduce((sum, { shape }) => sum + universeOf(shape.of).numbering.count, 0);
    const widest = places.reduce((most, { shape }) => Math.max(most, bitsFor(shape.maxCopies + 1)), 1);
    return Math.min(MOST_WORDS, Math.ceil(Math.min(32 * this.room, possible) / Math.floor(32 / widest)));
  }

  /** Call before reading states that another thread may have made. */
  catchUp(): void {
    const { registry, all } = this;
    registry.catchUp();
    while (all.length < registry.entries.length) {
      const [place, number] = registry.entries[all.length].split(" ").map(Number);
      this.allot(place, number);
    }
  }

  in(place: number): readonly Slot[] {
    return this.sorted[place];
  }

  find(place: number, number: number): Slot | undefined {
    return this.numbered[place].get(number);
  }

  /** It makes the slot if there is none yet. */
  slotFor(place: number, number: number): Slot {
    const known = this.find(place, number);
    if (known) return known;
    const index = this.registry.numberOf(`${place} ${number}`);
    this.catchUp();
    return this.all[index];
  }

  /** Adds a collection's bits to a state's `words`. Gives false if it does not fit the schema. */
  pack(place: CollectionLayout, value: unknown, words: Int32Array): boolean {
    const universe = universeOf(place.shape.of);
    if (value instanceof ValueSet) {
      for (const member of value) if (!this.put(place, universe.numberOf(member), 1, words)) return false;
      return true;
    }
    const members = copiesIn(value);
    for (const [member, copies] of members ?? [])
      if (!this.put(place, universe.numberOf(member), copies, words)) return false;
    return members !== undefined;
  }

  unpack({ id, base, shape }: CollectionLayout, words: Int32Array, at: number): object {
    const collection = universeOf(shape.of).empty(shape.form);
    for (const slot of this.sorted[id]) {
      const copies = (words[at + base + slot.word] >> slot.shift) & maskOf(slot);
      if (copies > 0) putMember(collection, slot.member, copies);
    }
    return collection;
  }

  private put({ id, base, shape }: CollectionLayout, number: number, copies: number, words: Int32Array): boolean {
    if (number < 0) return false;
    const slot = this.slotFor(id, number);
    const word = base + slot.word;
    if (shape.form !== "bag") words[word] |= 1 << slot.shift;
    else if (((words[word] >> slot.shift) & maskOf(slot)) + copies > shape.maxCopies) return false;
    else words[word] += copies << slot.shift;
    return true;
  }

  private allot(place: number, number: number): void {
    const { shape, path } = this.places[place];
    const bits = bitsFor(shape.maxCopies + 1);
    const first = (this.usedBits % 32) + bits > 32 ? 32 * Math.ceil(this.usedBits / 32) : this.usedBits;
    const { words } = this;
    if (first + bits > 32 * words) throw words < MOST_WORDS ? outOfRoom() : tooMany(path, this.all.length);
    this.usedBits = first + bits;
    const member = universeOf(shape.of).memberAt(number);
    const slot = { word: this.firstWord + (first >> 5), shift: first & 31, bits, place, number, member };
    this.all.push(slot);
    this.numbered[place].set(number, slot);
    const sorted = this.sorted[place];
    sorted.splice(sorted.findLastIndex((other) => other.number < number) + 1, 0, slot);
  }
}

function tooMany(path: string, count: number): ModelError {
  const problem = `More than ${grouped(count)} different members have occurred in sets and bags, the last in ${path}.`;
  const advice = "Narrow their fields, or keep them in a t.list if a state holds only a few.";
  return new SpotCheckError("too-large", `${problem} That is the limit. ${advice}`);
}
