import { mkdirSync } from "node:fs";
import xxhash from "xxhash-wasm";
import { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import { grouped } from "../../base/text.ts";
import { outOfRoom } from "../../model/schema/slots.ts";
import type { LevelResults } from "../../search/bfs/levels.ts";
import type { SearchConfig } from "../../search/options.ts";
import type { Search } from "../../search/search.ts";
import { stillAgrees } from "./audit.ts";
import { readPieces, writePieces } from "./contents.ts";
import { SaveFolder } from "./folder.ts";
import { identityOf, stated } from "./identity.ts";
import { lockFolder } from "./lock.ts";
import { type Manifest, manifestOf, type Piece, resultsIn, type SaveSubject } from "./manifest.ts";
import { describeChange, packagesOf } from "./packages.ts";

/** Saves a search as it stood at the start of the level that it is in. Call it only when no thread is at work. */
export interface SearchSaver {
  save(): void;
  saveIfDue(): void;
  close(): void;
}

/**
 * Takes a folder for a search, and puts the search where the save in it left off, if there is one. With
 * `afresh`, that save is known to be unsound, and is deleted instead. So is one whose states have proved too narrow.
 */
export async function openSaver(search: Search, path: string, interval: number, afresh: boolean): Promise<SearchSaver> {
  const subject = await subjectOf(search);
  const folder = new SaveFolder(path, await xxhash());
  const { bfs, context } = search;
  const lock = explained(`Cannot use ${path} for checkpoints`, () => {
    mkdirSync(path, { recursive: true });
    return lockFolder(path);
  });

  let pieces: readonly Piece[] = [];
  try {
    explained(`Cannot read the search in ${path}`, () => {
      const manifest = folder.readManifest();
      if (manifest === undefined) return;
      requireSame(manifest.subject, subject, path);
      const { room = context.config.room, registries = [] } = manifest.numbering ?? {};
      if (afresh || room < context.config.room) return folder.discard(manifest);
      if (room > context.config.room) throw outOfRoom();
      for (const [at, entries] of registries.entries()) context.thread.registries[at].restore(entries);
      const results = resultsIn(manifest);
      requireWithin(context.config, results, path);
      readPieces(folder, context, results, manifest.pieces);
      if (!stillAgrees(context, results)) throw mismatch(path, EDITED);
      bfs.results = results;
      pieces = manifest.pieces;
    });
  } catch (error) {
    lock.release();
    throw error;
  }

  let savedDepth = bfs.depth;
  let savedAt = performance.now();
  const guarded = (work: () => void): void =>
    explained(`Could not save the search in ${path}, where any earlier save still stands`, work);
  const save = (): void => {
    if (bfs.depth === savedDepth) return;
    guarded(() => {
      try {
        const written = writePieces(folder, context, bfs.results, pieces);
        folder.commit(manifestOf(subject, bfs.results, written, numberingIn(search)));
        pieces = written;
      } finally {
        folder.sweep();
      }
    });
    savedDepth = bfs.depth;
    savedAt = performance.now();
  };
  const saveIfDue = (): void => {
    guarded(lock.renew);
    if (performance.now() - savedAt >= interval) save();
  };
  return { save, saveIfDue, close: lock.release };
}

function numberingIn({ context: { thread, config } }: Search): Manifest["numbering"] {
  for (const registry of thread.registries) registry.catchUp();
  const registries = thread.registries.map(({ entries }) => entries);
  return registries.length > 0 ? { room: config.room, registries } : undefined;
}

async function subjectOf({ instance, context }: Search): Promise<SaveSubject> {
  if (instance.definition.dynamics.isAsync) {
    const problem = "A search of a scenario cannot be saved, because its states stand for code that has run.";
    throw new RmcError("bad-option", problem);
  }
  return {
    model: instance.name,
    params: stated(instance.params, instance.source),
    faults: instance.faults,
    properties: context.checklist.properties.map(({ id }) => id),
    store: context.config.exact ? "exact" : "fingerprint",
    symmetry: context.checklist.usesSymmetry || undefined,
    identity: await identityOf(instance),
    packages: await packagesOf(instance),
  };
}

const EDITED = "before the model was edited";
const DIFFERENCES = {
  model: "another model",
  params: "other parameters",
  faults: "other faults",
  properties: "other properties",
  store: "another store",
} as const;

function requireSame(saved: SaveSubject, now: SaveSubject, path: string): void {
  for (const field of Object.keys(DIFFERENCES) as (keyof typeof DIFFERENCES)[]) {
    if (JSON.stringify(saved[field]) === JSON.stringify(now[field])) continue;
    throw mismatch(path, `with ${DIFFERENCES[field]}: ${show(saved[field])}, not ${show(now[field])}`);
  }
  if (saved.symmetry !== now.symmetry && saved.identity === now.identity)
    throw mismatch(path, saved.symmetry ? "with symmetry" : "without symmetry");
  const change = saved.packages && describeChange(saved.packages, now.packages ?? {});
  if (change) throw mismatch(path, change, "Install what it was saved with");
  if (saved.identity !== now.identity) throw mismatch(path, EDITED);
}

function requireWithin(config: SearchConfig, { levels }: LevelResults, path: string): void {
  const depth = levels.length - 2;
  const states = levels[depth + 1];
  if (depth === 0 || (depth <= config.maxDepth && states <= config.maxStates)) return;
  throw mismatch(path, `at depth ${depth}, with ${grouped(states)} states, which is already past the limit`);
}

function mismatch(path: string, difference: string, cure = "Repeat the original command"): RmcError {
  const advice = `${cure}, or use another folder.`;
  return new RmcError("checkpoint-mismatch", `The search in ${path} was saved ${difference}. ${advice}`);
}

/** Turns a failure of the file system into an error that says what it interrupted. */
function explained<T>(context: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const { syscall, code, message } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    const reason = code === "ENOSPC" ? "the disk is full" : message;
    throw new RmcError("checkpoint-io", `${context}: ${reason}.`, { cause: error });
  }
}
