// Makes repeatable the random UUIDs that no stand-in can reach, as when the `uuid` package keeps its own reference to
// `randomUUID`. Such an id differs between two runs of one history, which a constant does not. As it leaves the process
// it gets an alias from the life's own chance, and as it comes back it loses it. An id that holds a time means more than
// an alias could, so it gets none, unless it is one of those by which LangChain names a run.
import type { Flat } from "./flat.ts";

const RANDOM = /\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}(?![0-9a-f])/g;
const OF_RUN = /(?<=\brun-{1,2})[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}/g;
const UUID_LENGTH = 36;

/** The aliases of one run of a life. */
export class Aliases {
  /** Ids that every run agrees on. All the lives of a scenario share it. */
  private readonly steady: Set<string>;
  private readonly newAlias: () => string;
  private readonly aliases = new Map<string, string>();
  private readonly reals = new Map<string, string>();

  constructor(steady: Set<string>, newAlias: () => string) {
    this.steady = steady;
    this.newAlias = newAlias;
  }

  get isEmpty(): boolean {
    return this.aliases.size === 0;
  }

  /** The ids that may be either constants or fresh. */
  doubtfulIn(flat: Flat): string[] {
    const ids = flat.flatMap((token) => (mayHoldId(token) && token.match(RANDOM)) || []);
    return ids.filter((id) => !this.steady.has(id) && !this.aliases.has(id));
  }

  outward(flat: Flat): Flat {
    return renamed(flat, (id) => {
      if (this.steady.has(id)) return id;
      const alias = this.aliases.get(id) ?? this.newAlias();
      this.aliases.set(id, alias);
      this.reals.set(alias, id);
      return alias;
    });
  }

  inward(flat: Flat): Flat {
    return this.reals.size === 0 ? flat : renamed(flat, (id) => this.reals.get(id) ?? id);
  }
}

function mayHoldId(token: unknown): token is string {
  return typeof token === "string" && token.length >= UUID_LENGTH;
}

function renamed(flat: Flat, rename: (id: string) => string): Flat {
  return flat.map((token) => (mayHoldId(token) ? token.replace(RANDOM, rename).replace(OF_RUN, rename) : token));
}
