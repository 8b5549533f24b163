import { type Batcher, type Decision, type DecisionOptions, since } from "./batch.ts";
import { type CallOutcome, type Claimant, type RunRecord, release, renew } from "./core/run.ts";
import { refusalError } from "./errors.ts";
import type { GuardSettings } from "./options.ts";
import { unavailable } from "./store.ts";
import type { RunSnapshot, SaveOptions } from "./versions.ts";

/** One caller's hold on a run. It carries the core's decisions to the store, and renews the lease until released. */
export class Claim {
  readonly id: string;
  readonly owner: string;
  readonly settings: GuardSettings;
  readonly #batcher: Batcher;
  #heartbeat: NodeJS.Timeout | null;

  /** `claimRun` makes one, once the store names `owner`. */
  constructor(settings: GuardSettings, id: string, owner: string, batcher: Batcher) {
    this.id = id;
    this.owner = owner;
    this.settings = settings;
    this.#batcher = batcher;
    // A renewal that fails changes nothing here: `confirm` tries again before the next write, and reports it.
    this.#heartbeat = setInterval(() => this.#renew().catch(() => {}), settings.lease / 3).unref();
  }

  /** The record, as this owner last read or wrote it. */
  get run(): RunRecord {
    return this.#batcher.version.run;
  }

  /** Stores a decision that needs neither the clock nor an entry. It costs one round trip unless the record changed. */
  async change(decide: (run: RunRecord) => Decision, options?: DecisionOptions): Promise<void> {
    await this.#batcher.propose({ ...options, keys: null, decide: ({ run }) => decide(run) });
  }

  /** Reads the record, the clock and some entries afresh, stores what `decide` gives, and gives what it was shown. */
  revise(
    keys: readonly string[],
    decide: (stored: RunSnapshot, claimant: Claimant) => Decision,
    options?: DecisionOptions,
  ): Promise<RunSnapshot> {
    const claimantAt = ({ now }: RunSnapshot): Claimant => ({ owner: this.owner, now, lease: this.settings.lease });
    return this.#batcher.propose({ ...options, keys, decide: (stored) => decide(stored, claimantAt(stored)) });
  }

  /** The run's stored entries whose keys begin with `prefix`. */
  async scan(prefix: string): Promise<ReadonlyMap<string, string>> {
    return (await this.settings.store.read(this.id, [], prefix).catch(unavailable)).entries;
  }

  /**
   * Throws unless the claim is held with a third of its lease to spare. Call it last before acting outside the store.
   * While renewals succeed it has nothing to wait for, since nobody can take over a lease that has time left.
   */
  confirm(): Promise<unknown> | undefined {
    this.checkOpen();
    const isFresh = this.run.owner === this.owner && since(this.#batcher.leasedAt) <= (this.settings.lease * 2) / 3;
    return isFresh ? undefined : this.#renew();
  }

  /** Throws if the claim has been released. Code that outlives its call, such as an aborted step, ends here. */
  checkOpen(): void {
    if (this.#heartbeat === null) throw refusalError(this.id, { refused: "lease-lost" });
  }

  release(outcome: CallOutcome): Promise<void> {
    const { anchors } = this.run;
    return this.end((run) => release(run, this.owner, outcome, anchors));
  }

  /** Stops renewing the lease, and stores the decision that gives it up. */
  end(decide: (run: RunRecord) => Decision, options?: SaveOptions): Promise<void> {
    if (this.#heartbeat) clearInterval(this.#heartbeat);
    this.#heartbeat = null;
    return this.change(decide, options);
  }

  /** Releases the claim by removing the run, with its effects' results. */
  async remove(): Promise<void> {
    await this.confirm();
    // Waits for a renewal that is on its way.
    await this.end(() => null);
    const { run, revision } = this.#batcher.version;
    const isOurs = run.owner === this.owner && revision !== null;
    if (isOurs && (await this.settings.store.remove(this.id, revision).catch(unavailable))) return;
    throw refusalError(this.id, { refused: "lease-lost" });
  }

  #renew(): Promise<unknown> {
    return this.revise([], ({ run }, claimant) => renew(run, claimant));
  }
}
