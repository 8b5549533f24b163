// A kept object is never copied. Its node says which step gave it, and each thread takes that step to get its own.
import { impure } from "../../model/callbacks.ts";
import { Hasher } from "../../model/system/hasher.ts";
import { type KnownParts, objectsIn } from "../../model/system/parts.ts";
import type { SystemStepper } from "../../model/system/stepper.ts";
import { type KeptOrigin, STATE_RECORD, type StateOrigin } from "./format.ts";
import type { RecordHeap } from "./heap.ts";
import { RecordReader } from "./reader.ts";

/** What a kept object takes on a heap that cannot be measured: this much, and then so much for each byte of its encoding. */
const KEPT_BYTES = { object: 96, encoded: 4 };

/** The objects of one state, by their fingerprints. */
interface Inventory {
  readonly check: number;
  readonly parts: KnownParts;
  readonly alike: ReadonlyMap<string, readonly object[]>;
  readonly occurrences: ReadonlyMap<object, number>;
}

export class KeptObjects {
  private readonly system: SystemStepper;
  private readonly heap: RecordHeap;
  private readonly objects: Map<number, object>;
  private readonly reader: RecordReader;
  private readonly hasher = new Hasher();
  private initial: readonly unknown[] | undefined;
  /** Objects tend to come several from one state. */
  private latest: { readonly key: unknown; readonly inventory: Inventory } | undefined;

  /** `objects` are this thread's, by their word. */
  constructor(system: SystemStepper, heap: RecordHeap, objects: Map<number, object>) {
    this.system = system;
    this.heap = heap;
    this.objects = objects;
    this.reader = new RecordReader(heap, objects);
  }

  /** The initial states, or the successors of a state that has given them once without throwing. */
  statesFrom(parent: { readonly state: unknown } | undefined): readonly unknown[] {
    this.initial ??= this.system.initial();
    if (parent === undefined) return this.initial;
    const successors: unknown[] = [];
    try {
      this.system.forEachSuccessor(parent.state, (_, next) => successors.push(next));
    } catch {
      throw impure("`next`", this.system.site);
    }
    return successors;
  }

  originOf(object: object, state: unknown, origin: StateOrigin): KeptOrigin {
    const inventory = this.latest?.key === origin ? this.latest.inventory : this.inventoryOf(state);
    const { a = 0, b = 0 } = this.noted(object, inventory, origin) ?? {};
    return {
      ...origin,
      check: inventory.check,
      fingerprint: [a, b],
      occurrence: inventory.occurrences.get(object) ?? 0,
    };
  }

  /** A state's value, by a reader that shares these objects. */
  read(reader: RecordReader, record: number): unknown {
    const word = this.heap.words[record + STATE_RECORD.value];
    const state = reader.read(word);
    if (reader.missing.length === 0) return state;
    this.fetchAll([...reader.missing]);
    return reader.read(word);
  }

  /** A step may itself need objects from earlier ones. There is no limit to how far back that goes. */
  private fetchAll(wanted: number[]): void {
    const { reader, heap, objects } = this;
    while (wanted.length > 0) {
      const word = wanted.pop() as number;
      if (objects.has(word)) continue;
      const [parent, position, check, a, b, occurrence] = heap.words.subarray(word + 1, word + 7);
      const key = `${parent} ${position}`;
      let inventory = this.latest?.key === key ? this.latest.inventory : undefined;
      if (inventory === undefined) {
        reader.forget();
        const state = parent === 0 ? undefined : reader.read(heap.words[parent + STATE_RECORD.value]);
        if (reader.missing.length > 0) {
          for (const each of [word, ...reader.missing]) wanted.push(each);
          continue;
        }
        const states = this.statesFrom(parent === 0 ? undefined : { state });
        const isIt = (each: unknown): boolean => this.hasher.hash(each) && this.hasher.a === check;
        inventory = this.inventoryOf(isIt(states[position]) ? states[position] : states.find(isIt));
      }
      const object = inventory.alike.get(`${a} ${b}`)?.[occurrence];
      if (object === undefined) throw impure("`next`", this.system.site);
      this.noted(object, inventory, key);
      objects.set(word, object);
    }
  }

  private noted(object: object, inventory: Inventory, key: unknown): { a: number; b: number } | undefined {
    const part = inventory.parts.get(object);
    this.latest = { key, inventory };
    this.heap.noteKept(KEPT_BYTES.object + KEPT_BYTES.encoded * (part?.size ?? 0));
    return part;
  }

  private inventoryOf(state: unknown): Inventory {
    const parts: KnownParts = new Map();
    const [alike, occurrences] = [new Map<string, object[]>(), new Map<object, number>()];
    for (const object of this.hasher.learn(state, parts) ? objectsIn(state) : []) {
      const key = `${parts.get(object)?.a} ${parts.get(object)?.b}`;
      const others = alike.get(key) ?? [];
      occurrences.set(object, others.push(object) - 1);
      alike.set(key, others);
    }
    return { check: this.hasher.a, parts, alike, occurrences };
  }
}
