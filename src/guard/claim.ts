import { randomUUID } from "node:crypto";
import { admit, inDoubt, type Position, type Request } from "./core/admit.ts";
import {
  type Anchors,
  busy,
  type Claimant,
  type Outcome,
  type Refusal,
  ROOT,
  type Run,
  release,
  renew,
} from "./core/run.ts";
import { allowed, refusalError } from "./errors.ts";
import type { Settings } from "./options.ts";
import { load, type SaveOptions, type Snapshot, save, unavailable, type Version } from "./store.ts";

/** What a caller wants, and where it found the run. Whatever else it adds comes back with the claim. */
export interface Survey {
  readonly request: Request;
  readonly position: Position;
}

/** A moment on this host. One clock stops while the machine sleeps and the other can be set back, so it keeps both. */
type Moment = readonly [steady: number, wall: number];

const moment = (): Moment => [performance.now(), Date.now()];
const since = ([steady, wall]: Moment): number => Math.max(performance.now() - steady, Date.now() - wall);

/** The entry that holds the digest of the call which made a fork. */
export const receiptKeyOf = (forkName: string): string => `fork:${forkName}`;

/** One caller's hold on a run. It carries the core's decisions to the store, and renews the lease until released. */
export class Claim {
  readonly id: string;
  readonly owner: string;
  readonly settings: Settings;
  #version: Version;
  /** From just before the store's clock was read for the present lease, which therefore lasts at least as long. */
  #leasedAt: Moment;
  #queue: Promise<unknown> = Promise.resolve();
  #heartbeat: NodeJS.Timeout | null;

  private constructor(settings: Settings, id: string, owner: string, version: Version, leasedAt: Moment) {
    this.id = id;
    this.owner = owner;
    this.settings = settings;
    this.#version = version;
    this.#leasedAt = leasedAt;
    // A renewal that fails changes nothing here: `confirm` tries again before the next write, and reports it.
    this.#heartbeat = setInterval(() => this.#renew().catch(() => {}), settings.lease / 3).unref();
  }

  /**
   * Claims a run, or throws the reason why not. `survey` reads the checkpoints after the record was read, and the
   * claim is stored only if the record is unchanged, so no other owner has come and gone in between.
   */
  static async take<S extends Survey>(
    settings: Settings,
    id: string,
    survey: (run: Run, forkReceipt: string | null) => Promise<S>,
    forkName: string | null = null,
  ): Promise<{ claim: Claim; found: S; isRetry: boolean }> {
    const { store, lease } = settings;
    const owner = randomUUID();
    const receiptKey = forkName === null ? null : receiptKeyOf(forkName);
    for (;;) {
      const leasedAt = moment();
      const stored = await load(store, id, receiptKey);
      allowed(id, busy(stored.run, stored.now));
      const found = await survey(stored.run, stored.entry);
      const { request, position } = found;
      const { run, isRetry } = allowed(id, admit(stored.run, request, position, { owner, now: stored.now, lease }));
      const entry = receiptKey !== null && request.kind === "fork" ? ([receiptKey, request.digest] as const) : null;
      const version = await save(store, id, stored, run, { entry, durable: entry !== null });
      if (version) return { claim: new Claim(settings, id, owner, version, leasedAt), found, isRetry };
    }
  }

  /** The record, as this owner last read or wrote it. */
  get run(): Run {
    return this.#version.run;
  }

  /** Stores a decision that needs neither the clock nor an entry. It costs one round trip unless the record changed. */
  change(decide: (run: Run) => Run | Refusal, options?: SaveOptions): Promise<void> {
    return this.#inTurn(async () => {
      while (!(await this.#save(allowed(this.id, decide(this.run)), options))) {
        this.#version = await load(this.settings.store, this.id);
      }
    });
  }

  /** Reads the record, the clock and an entry afresh, and stores what `decide` gives, unless that is null. */
  revise(
    entry: string | null,
    decide: (stored: Snapshot, claimant: Claimant) => Run | Refusal | null,
    options?: SaveOptions,
  ): Promise<Snapshot> {
    return this.#inTurn(async () => {
      for (;;) {
        const readAt = moment();
        const stored = await load(this.settings.store, this.id, entry);
        this.#version = stored;
        const run = allowed(
          this.id,
          decide(stored, { owner: this.owner, now: stored.now, lease: this.settings.lease }),
        );
        if (run === null) return stored;
        if (!(await this.#save(run, options))) continue;
        if (run.owner === this.owner && run.expires > stored.run.expires) this.#leasedAt = readAt;
        return stored;
      }
    });
  }

  /**
   * Throws unless the claim is held with a third of its lease to spare. Call it last before acting outside the store.
   * While renewals succeed it has nothing to wait for, since nobody can take over a lease that has time left.
   */
  confirm(): Promise<unknown> | undefined {
    this.checkOpen();
    const isFresh = this.run.owner === this.owner && since(this.#leasedAt) <= (this.settings.lease * 2) / 3;
    return isFresh ? undefined : this.#renew();
  }

  /** Throws if the claim has been released. Code that outlives its call, such as an aborted step, ends here. */
  checkOpen(): void {
    if (this.#heartbeat === null) throw refusalError(this.id, { refused: "lease-lost" });
  }

  async release(outcome: Outcome, anchors: Anchors, options?: SaveOptions): Promise<void> {
    this.#stop();
    await this.change((run) => release(run, this.owner, outcome, anchors), options);
  }

  /** Releases the claim by removing the run, with its effects' results. */
  async remove(): Promise<void> {
    await this.confirm();
    this.#stop();
    await this.#inTurn(async () => {
      const { revision } = this.#version;
      if (revision !== null && (await this.settings.store.remove(this.id, revision).catch(unavailable))) return;
      throw refusalError(this.id, { refused: "lease-lost" });
    });
  }

  /** Claims a run in order to delete it, which is refused while it is busy or has an effect in doubt. */
  static async takeToRemove(settings: Settings, id: string): Promise<Claim> {
    const { claim } = await Claim.take(settings, id, async (run) => {
      allowed(id, inDoubt(run));
      return {
        request: { kind: "edit", at: null, forced: true },
        position: { head: run.anchors[ROOT] ?? null, waiting: [] },
      };
    });
    return claim;
  }

  #renew(): Promise<unknown> {
    return this.revise(null, ({ run }, claimant) => renew(run, claimant));
  }

  #stop(): void {
    if (this.#heartbeat) clearInterval(this.#heartbeat);
    this.#heartbeat = null;
  }

  async #save(run: Run, options?: SaveOptions): Promise<boolean> {
    const version = await save(this.settings.store, this.id, this.#version, run, options);
    if (version) this.#version = version;
    return version !== null;
  }

  /** One operation at a time, or this owner's parallel effects would keep spoiling each other's revision. */
  #inTurn<T>(operation: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(operation);
    this.#queue = result.catch(() => {});
    return result;
  }
}
