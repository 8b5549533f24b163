import { isEqual, keyOf } from "../../../base/compare.ts";
import type { FieldLayout } from "../layout.ts";
import { Snapshot } from "../snapshot.ts";
import type { Part } from "./parts.ts";

/** An object from outside the state, such as an `each` value, that has been put into one. */
export interface Constant {
  readonly value: object;
  readonly snapshot: Snapshot;
}

const MOST_CONSTANTS = { stored: 1024, initialAtPath: 8 };

/**
 * Where one object would be in two places, if states were kept as JavaScript keeps them. It learns this from what the
 * actions do. Only such places are ever tested, because `worker !== me` is sound among objects that are never shared.
 */
export class Sharing {
  /** Those that actions have stored, by their key. */
  private readonly constants = new Map<unknown, Constant>();
  /** The objects of the initial states, by their path. */
  private readonly initial = new Map<string, Constant[]>();
  /** The objects that actions have stored, other than the state's own. */
  private readonly strangers = new WeakSet<object>();
  /** For each path, the paths with which it may share an object. A path may be its own partner. */
  private readonly partners = new Map<string, Set<string>>();
  /** For each path, the paths to which an action has moved or copied its object. */
  private readonly flows = new Map<string, Set<string>>();
  private readonly constantPaths = new Set<string>();

  get hasPairs(): boolean {
    return this.partners.size > 0;
  }

  mayShare(path: string, other: string): boolean {
    return this.partners.get(path)?.has(other) === true;
  }

  /** Whether code that gets the object at a path could meet it elsewhere too. */
  involves(path: string): boolean {
    return this.partners.has(path);
  }

  /** The constant that a part could be. */
  constantFor({ value, place: { path } }: Part): Constant | undefined {
    const stored = this.involves(path) ? this.constants.get(keyOf(value)) : undefined;
    return stored ?? this.initial.get(path)?.find((constant) => isEqual(value, constant.value));
  }

  /** `fill` is the usual way to ask for several alike, so the items of one array do not count as shared. */
  noteInitial(parts: readonly Part[]): void {
    for (const { value, place } of parts) {
      const others = this.initial.get(place.path) ?? [];
      if (others.length === MOST_CONSTANTS.initialAtPath || others.some((other) => other.value === value)) continue;
      this.initial.set(place.path, [...others, { value, snapshot: new Snapshot(value) }]);
    }
    for (const [one, other] of repeatsIn(parts)) if (one !== other) this.pair(one, other);
  }

  /** In a step, whatever did not change would be one object before and after. */
  noteHalves(step: FieldLayout): void {
    for (const pending = [(step as FieldLayout & { kind: "struct" }).objects[0][1]]; pending.length > 0; ) {
      const place = pending.pop() as FieldLayout;
      if ("path" in place) this.pair(place.path, place.path.replace("before", "after"));
      if (place.kind === "optional") pending.push(place.of);
      if (place.kind === "union") pending.push(...place.cases.values());
      if (place.kind === "struct") pending.push(...place.objects.map(([, field]) => field));
      if ("items" in place) pending.push(...(place.isMixed ? place.items : place.items.slice(0, 1)));
    }
  }

  /** Takes the parts of a draft before and after an action. Says whether it then holds an object twice, or a constant. */
  noteStep(before: readonly Part[], after: readonly Part[]): boolean {
    if (after.every(({ value }, at) => value === before[at]?.value && after[at].place === before[at].place))
      return false;
    const origins = new Map(before.map(({ value, place }) => [value, place.path]));
    const repeats = repeatsIn(after);
    for (const [one, other] of repeats) this.pair(one, other);
    const constants = after.filter(({ value }) => this.strangers.has(value));
    for (const { value, place } of after) {
      const origin = origins.get(value);
      if (origin === undefined) this.strangers.add(value);
      else if (origin !== place.path) this.flow(origin, place.path);
    }
    for (const part of constants) {
      this.addConstant(part);
      this.constantPaths.add(part.place.path);
      // An action can store the same constant again, in any place that has held one.
      for (const path of this.constantPaths) this.pair(path, part.place.path);
    }
    return repeats.length + constants.length > 0;
  }

  private addConstant({ value }: Part): void {
    const key = keyOf(value);
    if (this.constants.get(key)?.value === value) return;
    if (this.constants.size < MOST_CONSTANTS.stored) this.constants.set(key, { value, snapshot: new Snapshot(value) });
  }

  private flow(from: string, to: string): void {
    if (!addTo(this.flows, from, to)) return;
    for (const partner of [...(this.partners.get(from) ?? [])]) this.pair(to, partner);
  }

  /** What two paths share, each also shares with wherever the other's object goes. */
  private pair(first: string, second: string): void {
    for (const pending = [[first, second]]; pending.length > 0; ) {
      const [one, other] = pending.pop() as string[];
      if (!addTo(this.partners, one, other)) continue;
      pending.push([other, one]);
      for (const to of this.flows.get(one) ?? []) pending.push([to, other]);
    }
  }
}

/** The paths of the places that hold one object. */
function repeatsIn(parts: readonly Part[]): [string, string][] {
  const repeats: [string, string][] = [];
  if (new Set(parts.map(({ value }) => value)).size === parts.length) return repeats;
  const paths = new Map<object, Set<string>>();
  for (const { value, place } of parts) {
    for (const path of paths.get(value) ?? []) repeats.push([path, place.path]);
    addTo(paths, value, place.path);
  }
  return repeats;
}

/** Says whether the member is new. */
function addTo<K>(sets: Map<K, Set<string>>, key: K, member: string): boolean {
  const set = sets.get(key) ?? new Set();
  sets.set(key, set);
  return set.size < set.add(member).size;
}
