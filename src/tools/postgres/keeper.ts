// The states of a database. An open transaction cannot be copied, so a state is the rows at the last point where no
// connection held anything, and a log of the statements since.
import type { RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import type { Keeper, KeeperRequest, KeeperResult } from "../../host/scenario/driver.ts";
import { ModelError } from "../../model/model-error.ts";
import { shortSql } from "./describe.ts";
import { limitMetBy } from "./engine/limits.ts";
import { EngineProcess } from "./engine-process.ts";
import { COMPARES_CLOCK, commutes, mayLandLate, mayRace, mentions, spentEntries } from "./log.ts";
import { BLOCKED, type DatabaseCalls, type SentStatement, type SqlReply } from "./protocol/calls.ts";
import type { OpenJob, OpenResult, PlayResult, RowChanges, SqlLogEntry } from "./protocol/jobs.ts";
import { Numbering, Replays } from "./replays.ts";
import { tablesOf } from "./tables.ts";

interface DatabaseState extends PlayResult<string> {
  readonly base: RowChanges;
  readonly log: readonly SqlLogEntry[];
  /** How many entries at its end could come in any order that keeps each connection's own. They are sorted by that. */
  readonly commuting: number;
  /** The replies to statements that were blocked, until their connections hear them. */
  readonly unheard: Readonly<Record<string, SqlReply>>;
  /** The connections that have outlived their process, because a commit may be on its way. */
  readonly lingering: readonly string[];
}

type Call = { [Method in keyof DatabaseCalls]: { method: Method; args: DatabaseCalls[Method] } }[keyof DatabaseCalls];

const LONGEST_LOG = 300;
const LATE = "late";

export class DatabaseKeeper implements Keeper {
  readonly methods = ["query"];
  private readonly name: string;
  private readonly site: Error;
  private readonly job: OpenJob;
  private readonly parts = new Numbering<object>();
  private readonly replays = new Replays(() => this.acquired(), this.parts);
  private readonly states: DatabaseState[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly views = new Map<RowChanges, object>();
  private engine: EngineProcess | undefined;
  private schema: OpenResult = {
    tables: [],
    initial: [],
    functions: [],
    routines: [],
    isSerializable: false,
    hasTriggers: false,
    seesLocks: false,
  };

  constructor(name: string, site: Error, job: OpenJob) {
    this.name = name;
    this.site = site;
    this.job = job;
  }

  async open(): Promise<void> {
    this.schema = await this.acquired().opened.catch((error: RmcError) => {
      throw new ModelError(error.code, error.message, this.site);
    });
    const base = this.parts.kept({});
    this.numberOf({ base, committed: base, log: [], commuting: 0, finished: [], busy: [], unheard: {}, lingering: [] });
  }

  async close(): Promise<void> {
    const { engine } = this;
    this.engine = undefined;
    await engine?.release();
  }

  view(state: number): object {
    const { committed } = this.states[state];
    if (!this.views.has(committed)) this.views.set(committed, { tables: tablesOf(this.schema, committed) });
    return this.views.get(committed) as object;
  }

  sessionOf(request: KeeperRequest): ReturnType<Keeper["sessionOf"]> {
    const [connection, statement] = request.args as Partial<DatabaseCalls["query"]>;
    const reset = { method: "close", args: [connection] };
    if (!statement || !mayLandLate(statement, this.schema)) return { reset };
    if (statement.settings) return { reset, late: { method: "late", args: [LATE, statement] } };
    return { reset, late: { method: "late", args: request.args }, linger: { method: "linger", args: [connection] } };
  }

  hangUpOf(caller: string): KeeperRequest {
    return { method: "hangUp", args: [caller] };
  }

  perform(state: number, request: KeeperRequest, clock: number): KeeperResult | Promise<KeeperResult> {
    const from = this.states[state];
    const call = request as Call;
    if (call.method === "query") return this.query(state, ...call.args, clock);
    if (call.method === "late") return this.landLate(state, ...call.args, clock);
    const [name] = call.args;
    if (call.method === "linger")
      return { state: this.numberOf({ ...from, lingering: [...from.lingering, name].sort() }) };
    if (call.method === "wait") {
      const { [name]: reply, ...unheard } = from.unheard;
      return reply ? { state: this.numberOf({ ...from, unheard }), reply } : { state, waits: {} };
    }
    const ends = (connection: string): boolean =>
      connection === name || (connection.startsWith(`${name}/`) && !from.lingering.includes(connection));
    const lingering = from.lingering.filter((connection) => connection !== name);
    const unheard = Object.fromEntries(Object.entries(from.unheard).filter(([connection]) => !ends(connection)));
    const closes = from.busy.filter(ends);
    if (closes.length === 0) return { state: this.numberOf({ ...from, unheard, lingering }) };
    return this.after({ ...from, unheard, lingering }, { closes }).then((to) => ({ state: this.numberOf(to) }));
  }

  *audit(): Iterable<Promise<void>> {
    for (const sample of [...this.replays.samples.values()].reverse()) {
      yield this.replays.isRepeated(sample).then((isSame) => {
        if (!isSame) throw this.unrepeatable(sample.job.log);
      });
    }
  }

  private async query(state: number, connection: string, sent: SentStatement, clock: number): Promise<KeeperResult> {
    const from = this.states[state];
    const held = (why: string): KeeperResult => ({ state, waits: { cut: why } });
    if (this.job.server === undefined && from.busy.some((other) => other !== connection)) {
      return held(
        `A statement on ${this.name} had to wait for another connection's transaction, lock or unfinished statement, ` +
          "because PGlite has only one connection. To let them overlap, give postgres(sql, { server }) the URL of a real PostgreSQL.",
      );
    }
    if (from.log.length >= LONGEST_LOG) {
      return held(
        `Some connection to ${this.name} always held a transaction or a lock, for ${LONGEST_LOG} statements.`,
      );
    }
    const isOnServer = this.job.server !== undefined;
    const limit = limitMetBy(sent.sql, isOnServer, true);
    if (limit) throw new ModelError("unsupported", `The statement \`${shortSql(sent)}\` ${limit}.`, this.site);
    const opens = connection !== LATE && sent.settings !== undefined && mayRace(sent, this.schema, !isOnServer);
    const statement = this.parts.kept<SentStatement>(opens ? { ...sent, opens } : sent);
    const entry = { connection, statement, clock };
    const { unheard: replies, ...to } = await this.after(from, entry);
    const { [connection]: reply, ...unheard } = replies;
    if (!reply && mentions([...from.log, entry], /lock_timeout/i, connection)) {
      return {
        ...held(`A statement on ${this.name} waits for a lock under a lock_timeout, which rmc does not let expire.`),
        hasReadClock: true,
      };
    }
    const hasReadClock = (reply as { hasReadClock?: boolean } | undefined)?.hasReadClock === true;
    const { tables, initial } = this.schema;
    const hasDrawn = initial.some((_, at) => at >= tables.length && to.committed[at] !== from.committed[at]);
    return {
      state: this.numberOf({ ...to, unheard }),
      reply: reply ? { bytes: reply.bytes, isHolding: reply.isHolding, hasDrawn } : BLOCKED,
      hasReadClock: hasReadClock || from.log.length > 0 || to.log.length > 0,
      comparesClock: hasReadClock && COMPARES_CLOCK.test(statement.sql),
    };
  }

  /** A statement of a process that has since crashed. One that would be blocked may as well come later. */
  private async landLate(
    state: number,
    connection: string,
    statement: SentStatement,
    clock: number,
  ): Promise<KeeperResult> {
    const { reply, ...result } = await this.query(state, connection, statement, clock);
    if (reply === BLOCKED) return { ...result, state, waits: {} };
    if (result.waits) return result;
    return {
      ...result,
      state: (await this.perform(result.state, { method: "close", args: [connection] }, clock)).state,
    };
  }

  /** Whatever the entry brings to an end is among `unheard`, its own statement included. */
  private async after(from: DatabaseState, entry: SqlLogEntry): Promise<DatabaseState> {
    const log = [...from.log, entry];
    const played = await this.replays.of(from.base, log, from.finished).catch((error: RmcError) => {
      if (error.code !== "unsupported") throw error;
      throw new ModelError(error.code, `The statement ${lastOf(log)} ${error.message}.`, this.site);
    });
    if (!played) throw this.unrepeatable(from.log);
    const ended = (played.finished.at(-1) ?? []).map(({ connection, ...reply }) => [connection, reply]);
    const unheard = { ...from.unheard, ...Object.fromEntries(ended) };
    const state = { ...from, ...played, log, commuting: 0, unheard };
    if (played.busy.length === 0) return { ...state, base: played.committed, log: [], finished: [] };
    const [positions, last] = [[...log.keys()], from.log.length];
    const isCommuting = (at: number): boolean => at >= last - from.commuting && at < last;
    if ("statement" in entry && played.committed === from.committed && commutes(log, played, this.schema)) {
      const later = from.log.filter(
        (each, at) => isCommuting(at) && "statement" in each && each.connection > entry.connection,
      );
      const order = positions.slice(0, -1).toSpliced(last - later.length, 0, last);
      return (await this.rearranged(state, order, from.commuting + 1)) ?? state;
    }

    // A transaction that has ended and left no mark is dropped, so that a retry can come back to the same state.
    const spent = spentEntries(log, played, this.schema);
    if (spent.length === 0) return state;
    const rest = positions.filter((at) => !spent.includes(at));
    return (await this.rearranged(state, rest, rest.filter(isCommuting).length)) ?? state;
  }

  /** The state with only these entries of its log, in this order, if the database answers each as it did. */
  private async rearranged(
    state: DatabaseState,
    order: readonly number[],
    commuting: number,
  ): Promise<DatabaseState | undefined> {
    const [log, finished] = [order.map((at) => state.log[at]), order.map((at) => state.finished[at])];
    const firstMoved = order.findIndex((at, place) => at !== place);
    const played = await this.replays.of(state.base, log, firstMoved < 0 ? finished : finished.slice(0, firstMoved));
    const isSame = played?.committed === state.committed && finished.every((all, at) => all === played.finished[at]);
    return isSame ? { ...state, log, finished, commuting } : undefined;
  }

  private numberOf(state: DatabaseState): number {
    const unheard = Object.entries(state.unheard).sort(([a], [b]) => a.localeCompare(b));
    const key = String(
      [state.base, state.committed, unheard, state.lingering, ...state.log, ...state.finished].map((part) =>
        this.parts.numberOf(part),
      ),
    );
    if (!this.numbers.has(key))
      this.numbers.set(key, this.states.push({ ...state, log: state.log.map((entry) => this.parts.kept(entry)) }) - 1);
    return this.numbers.get(key) as number;
  }

  private acquired(): EngineProcess {
    this.engine ??= EngineProcess.acquire(this.job);
    return this.engine;
  }

  private unrepeatable(log: readonly SqlLogEntry<unknown>[]): ModelError {
    const problem = `The database ${show(this.name)} did not repeat itself, at or before ${lastOf(log)}.`;
    const advice = "That depends on something besides the rows, such as a transaction's id, a process id or a salt.";
    return new ModelError("nondeterministic", `${problem} ${advice}`, this.site);
  }
}

function lastOf(log: readonly SqlLogEntry<unknown>[]): string {
  const entry = log.findLast((each) => "statement" in each);
  return entry ? `\`${shortSql(entry.statement)}\`` : "its start";
}
