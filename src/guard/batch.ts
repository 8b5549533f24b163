// Group commit for one run. Decisions that wait together share one read and one write, so an owner's parallel effects
// neither spoil each other's revision nor wait for the disk one by one.
import type { Refusal, RunRecord } from "./core/run.ts";
import { allowed } from "./errors.ts";
import { OpenIntents } from "./intents.ts";
import type { Entry, Store } from "./store.ts";
import { load, type RunSnapshot, type SaveOptions, save, type Version } from "./versions.ts";

/** What to store, with any entries that depend on it; or why not; or null if there is nothing to store. */
export type Decision = RunRecord | { readonly run: RunRecord; readonly entries: readonly Entry[] } | Refusal | null;

export interface DecisionOptions extends SaveOptions {
  /** The key of the one effect that it concerns. It is then shown no other open intent, and changes no other. */
  readonly about?: string;
}

export interface Proposal extends DecisionOptions {
  /** The entries to read, along with the record and the clock. With null, the last known record will do. */
  readonly keys: readonly string[] | null;
  /** Called again whenever another writer comes first. */
  decide(stored: RunSnapshot): Decision;
}

interface Waiting {
  readonly proposal: Proposal;
  resolve(stored: RunSnapshot): void;
  reject(error: unknown): void;
}

/** A moment on this host. One clock stops while the machine sleeps and the other can be set back, so it keeps both. */
export type Instant = readonly [steady: number, wall: number];

export const moment = (): Instant => [performance.now(), Date.now()];
export const since = ([steady, wall]: Instant): number => Math.max(performance.now() - steady, Date.now() - wall);

/** Keeps a statement, and the time for which it holds the row, within bounds. */
const LARGEST_BATCH = 1000;

export class Batcher {
  /** The run, as it was last read or written. */
  version: Version;
  /** From just before the store's clock was read for the lease last written, which therefore lasts at least as long. */
  leasedAt: Instant;
  readonly #store: Store;
  readonly #id: string;
  readonly #waiting: Waiting[] = [];
  readonly #open = new OpenIntents();
  #isDraining = false;
  #readAt = performance.now();

  constructor(store: Store, id: string, version: Version, leasedAt: Instant) {
    this.#store = store;
    this.#id = id;
    this.version = version;
    this.leasedAt = leasedAt;
  }

  /** Resolves, once the decision is stored, to what it was made on. Proposals take effect in the order given. */
  propose(proposal: Proposal): Promise<RunSnapshot> {
    if (!this.#isDraining) void Promise.resolve().then(() => this.#drain());
    this.#isDraining = true;
    return new Promise((resolve, reject) => this.#waiting.push({ proposal, resolve, reject }));
  }

  async #drain(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting.splice(0, LARGEST_BATCH);
      try {
        let mustRead = batch.some(({ proposal }) => proposal.keys !== null);
        while (!(await this.#attempt(batch, mustRead))) mustRead = true;
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#isDraining = false;
  }

  /** Gives false if another writer came first. */
  async #attempt(batch: readonly Waiting[], mustRead: boolean): Promise<boolean> {
    const readAt = moment();
    const values = mustRead ? await this.#read(batch) : new Map<string, string | null>();
    const from = mustRead ? this.version : this.#aged();
    const written: Entry[] = [];
    let { run } = from;
    this.#open.set(run.open);
    let isChanged = false;
    let durable = false;
    // A refusal may rest on an earlier decision of this batch, so nobody hears anything until all of it is stored.
    const replies = batch.map(({ proposal, resolve, reject }) => {
      try {
        const entries = (proposal.keys ?? []).map((key) => values.get(key) ?? null);
        const stored = { ...from, run: { ...run, open: this.#open.get(proposal.about) }, entries };
        const decision = allowed(this.#id, proposal.decide(stored));
        if (decision !== null) {
          const made = "entries" in decision ? decision : { run: decision, entries: [] };
          for (const entry of [...(proposal.entries ?? []), ...made.entries]) {
            values.set(...entry);
            written.push(entry);
          }
          run = made.run;
          this.#open.set(run.open, proposal.about);
          isChanged = true;
          durable ||= proposal.durable === true;
        }
        return () => resolve(stored);
      } catch (error) {
        return () => reject(error);
      }
    });
    if (isChanged) {
      run = { ...run, open: this.#open.get() };
      const version = await save(this.#store, this.#id, from, run, { entries: written, durable });
      if (!version) return false;
      this.version = { ...version, now: this.version.now };
      if (mustRead && run.expires > from.run.expires) this.leasedAt = readAt;
    }
    for (const reply of replies) reply();
    return true;
  }

  /** The last version, with the store's clock moved on by the whole seconds since it was read. It only dates a write. */
  #aged(): Version {
    return { ...this.version, now: this.version.now + Math.floor((performance.now() - this.#readAt) / 1000) * 1000 };
  }

  async #read(batch: readonly Waiting[]): Promise<Map<string, string | null>> {
    const keys = [...new Set(batch.flatMap(({ proposal }) => proposal.keys ?? []))];
    const { entries, ...version } = await load(this.#store, this.#id, keys, this.version);
    this.version = version;
    this.#readAt = performance.now();
    return new Map(keys.map((key, index) => [key, entries[index]]));
  }
}
