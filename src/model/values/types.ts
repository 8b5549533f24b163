// The types of what a state holds, as users see them.

type TagOf<T> = T extends { readonly type: infer K } ? K : never;
type Member<T> = DeepReadonly<T>;

/** The questions that a set of records, a bag and a selection from either all answer. Each `test` must be pure. */
export interface Queries<T> extends Iterable<Member<T>> {
  /** In a bag, it counts copies. */
  readonly size: number;
  has(member: Given<T>): boolean;
  some(test: (member: Member<T>) => boolean): boolean;
  every(test: (member: Member<T>) => boolean): boolean;
  filter<U extends Member<T>>(test: (member: Member<T>) => member is U): Selection<U>;
  filter(test: (member: Member<T>) => boolean): Selection<T>;
  /** How many members pass the test. In a bag, it counts copies. */
  count(test?: (member: Member<T>) => boolean): number;
  /** The members that are of one case of a union. */
  of<const K extends TagOf<T>>(tag: K): Selection<Extract<T, { readonly type: K }>>;
}

/** A `t.set` of anything but scalars, or a `t.bag`. It compares by value, and its members are frozen. */
export interface Collection<T> extends Queries<T> {
  /** In a bag, it adds one copy. */
  add(member: Given<T>): this;
  /** In a bag, it takes one copy. Says whether there was one. */
  delete(member: Given<T>): boolean;
  clear(): void;
  /** Carries a type only. */
  readonly memberType?: T;
}

/** An array of some members of a collection, each once. Assigned to a bag, it brings their copies along. */
export type Selection<T> = Collection<T> & Omit<Member<T>[], keyof Collection<T>> & Member<T>[];

/** A state that can be read but not changed. */
export type DeepReadonly<T> = T extends (...args: never) => unknown
  ? T
  : T extends Map<infer K, infer V>
    ? ReadonlyMap<K, DeepReadonly<V>>
    : T extends Set<infer M>
      ? ReadonlySet<M>
      : T extends { hashCode(): number }
        ? T
        : T extends { of: unknown; count: unknown; clear(): void; readonly memberType?: infer M }
          ? Queries<M>
          : T extends object
            ? { readonly [K in keyof T]: DeepReadonly<T[K]> }
            : T;

/** What may stand for a value: an array will do for any set or bag in it. */
export type Given<T> =
  T extends ReadonlySet<infer M>
    ? ReadonlySet<M> | readonly M[]
    : T extends { of: unknown; count: unknown; clear(): void; readonly memberType?: infer M }
      ? Iterable<Given<M>>
      : T extends object
        ? { readonly [K in keyof T]: Given<T[K]> }
        : T;
