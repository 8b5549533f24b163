// What search.json says of a saved search. Its field names are the format's, which docs/large-searches.md describes.
import type { Params } from "../../model/family.ts";
import type { FirstDepths, LevelResults } from "../../search/bfs/levels.ts";
import type { Packages } from "./packages.ts";

export type Stream = "states" | "fingerprints" | "frontier" | "nodes" | "edges";

/** A run of little-endian 32-bit words from one stream, in a file that is never changed once it is listed. */
export interface Piece {
  readonly stream: Stream;
  readonly file: string;
  readonly words: number;
  readonly checksum: string;
}

/** What a search must match in order to go on from a save. */
export interface SaveSubject {
  readonly model: string;
  readonly params: Params;
  readonly faults: readonly string[];
  readonly properties: readonly string[];
  readonly store: string;
  readonly identity: string;
  /** Format 1 has none. */
  readonly packages?: Packages;
}

export interface Manifest {
  readonly subject: SaveSubject;
  /** Format 1 does not say which steps changed nothing. */
  readonly ledger: Pick<LevelResults, "levels" | "fired" | "edges"> & {
    readonly moved?: number[];
    readonly sightings: Omit<FirstDepths, "idleFalse"> & { readonly idleFalse?: number[] };
  };
  readonly pieces: readonly Piece[];
}

export function manifestOf(subject: SaveSubject, results: LevelResults, pieces: readonly Piece[]): Manifest {
  const { firstDepths: sightings, ...totals } = results;
  return { subject, ledger: { ...totals, sightings }, pieces };
}

/** Where a save does not say which steps changed nothing, there is no warning about those that it took. */
export function resultsIn({ ledger }: Manifest): LevelResults {
  const { levels, fired, edges, sightings, moved = fired.map(Math.sign) } = ledger;
  const { idleFalse = sightings.stuckFalse.map(() => -1) } = sightings;
  return { levels, fired, moved, edges, firstDepths: { ...sightings, idleFalse } };
}
