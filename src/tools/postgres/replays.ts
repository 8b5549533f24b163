// What a log of statements comes to on some rows. The database is asked once for all the logs that differ only in names.
import type { EngineProcess } from "./engine-process.ts";
import type { PlayJob, PlayResult, RowChanges, SqlLogEntry } from "./protocol/jobs.ts";

/** Gives equal values one number, and one object. */
export class Numbering<T> {
  readonly values: T[] = [];
  private readonly byText = new Map<string, number>();
  private readonly byObject = new Map<T, number>();

  numberOf(value: T): number {
    const known = this.byObject.get(value);
    if (known !== undefined) return known;
    const text = JSON.stringify(value);
    if (!this.byText.has(text)) {
      this.byObject.set(value, this.values.length);
      this.byText.set(text, this.values.push(value) - 1);
    }
    return this.byText.get(text) as number;
  }

  kept<Part extends T>(value: Part): Part {
    return this.values[this.numberOf(value)] as Part;
  }
}

/** When a lock is released, those that wait for it may race. The log is played until they come in the same order. */
const MOST_TRIES = 50;

export class Replays {
  /** One for each kind of statement and result, for the audit. */
  readonly samples = new Map<string, { job: PlayJob; result: PlayResult }>();
  private readonly parts: Numbering<object>;
  private readonly known = new Map<string, PlayResult>();
  private readonly engine: () => EngineProcess;

  constructor(engine: () => EngineProcess, parts: Numbering<object>) {
    this.engine = engine;
    this.parts = parts;
  }

  /** `before` is what its first entries came to. It gives nothing if they now come to something else. */
  async of(
    base: RowChanges,
    log: readonly SqlLogEntry[],
    before?: PlayResult<string>["finished"],
  ): Promise<PlayResult<string> | undefined> {
    const names = [...new Set(log.flatMap((entry) => ("closes" in entry ? entry.closes : entry.connection)))];
    const numbered = log.map(
      (entry): SqlLogEntry<number> =>
        "closes" in entry
          ? { closes: entry.closes.map((name) => names.indexOf(name)) }
          : { ...entry, connection: names.indexOf(entry.connection) },
    );
    const job = { base, log: numbered };
    const keys = [this.keyOf(job, false), this.keyOf(job, true)];
    let result = this.known.get(keys[0]) ?? this.known.get(keys[1]);
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      result ??= await this.played(job);
      const named = {
        ...result,
        busy: result.busy.map((at) => names[at]),
        finished: result.finished.map((all) =>
          this.parts.kept(all.map((each) => ({ ...each, connection: names[each.connection] }))),
        ),
      };
      if (before?.some((finished, at) => finished !== named.finished[at])) result = undefined;
      else {
        this.known.set(keys[Number(result.finished.flat().some(({ hasReadClock }) => hasReadClock))], result);
        return named;
      }
    }
    return undefined;
  }

  async isRepeated({ job, result }: { job: PlayJob; result: PlayResult }): Promise<boolean> {
    const canRace = result.finished.some((all) => all.length !== 1);
    for (let tries = canRace ? MOST_TRIES : 1; tries > 0; tries--) {
      if (JSON.stringify(await this.engine().play(job)) === JSON.stringify(result)) return true;
    }
    return false;
  }

  private async played(job: PlayJob): Promise<PlayResult> {
    const { finished, busy, committed } = await this.engine().play(job);
    const result = {
      finished: finished.map((all) => this.parts.kept(all)),
      busy,
      committed: this.parts.kept(committed),
    };
    const last = job.log.at(-1) as SqlLogEntry<number>;
    const hasChanged = result.committed !== job.base;
    const kind = `${"statement" in last && last.statement.sql} ${hasChanged} ${finished.at(-1)?.[0]?.bytes.length} ${job.log.length}`;
    if (!this.samples.has(kind)) this.samples.set(kind, { job, result });
    return result;
  }

  private keyOf({ base, log }: PlayJob, isTimed: boolean): string {
    const entries = log.map((entry) =>
      "closes" in entry
        ? `-${entry.closes}`
        : `${entry.connection}:${this.parts.numberOf(entry.statement)}@${isTimed ? entry.clock : ""}`,
    );
    return `${this.parts.numberOf(base)} ${entries.join(" ")}`;
  }
}
