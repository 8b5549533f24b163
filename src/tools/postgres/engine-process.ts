// Starts the process that runs a database, and gives it jobs. Checks with the same set-up share one.
import { type ChildProcess, fork } from "node:child_process";
import { clearTimeout, setTimeout } from "node:timers";
import { messageOf, RmcError } from "../../base/errors.ts";
import { workerScript } from "../../host/package.ts";
import type { JobReply, OpenJob, OpenResult, PlayJob, PlayResult } from "./protocol/jobs.ts";

/** PGlite takes seconds to start, so it waits this long for another check. A scratch database does not. */
const LINGER_MILLISECONDS = 2000;
const LONGEST_PLAY_SECONDS = 60;

const shared = new Map<string, EngineProcess>();

export class EngineProcess {
  readonly opened: Promise<OpenResult>;
  private readonly key: string;
  private readonly isOnServer: boolean;
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private lastJob: Promise<unknown> = Promise.resolve();
  private users = 0;
  private linger: NodeJS.Timeout | undefined;
  private readonly kill = (): boolean => this.child.kill("SIGKILL");

  /** Follow it with `release`. */
  static acquire(job: OpenJob): EngineProcess {
    const key = JSON.stringify(job);
    const engine = shared.get(key) ?? new EngineProcess(key, job);
    shared.set(key, engine);
    engine.users++;
    clearTimeout(engine.linger);
    return engine;
  }

  private constructor(key: string, job: OpenJob) {
    this.key = key;
    this.isOnServer = job.server !== undefined;
    this.child = fork(workerScript("database"), {
      // V8's optimising compiler would take more time and memory over PGlite than it gave back.
      execArgv: ["--liftoff-only", "--expose-gc"],
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      // Ctrl-C goes to a whole group of processes.
      detached: true,
      windowsHide: true,
    } as object);
    this.exited = new Promise((resolve) => this.child.on("exit", resolve).on("error", resolve));
    this.exited.then(() => this.forget());
    // PGlite may be too busy to notice.
    if (!this.isOnServer) process.on("exit", this.kill);
    this.opened = this.ask(job);
  }

  play(job: PlayJob): Promise<PlayResult> {
    return this.ask(job);
  }

  async release(): Promise<void> {
    if (--this.users > 0) return;
    if (this.isOnServer || shared.get(this.key) !== this) await this.end();
    else this.linger = setTimeout(() => this.end(), LINGER_MILLISECONDS).unref();
  }

  private async end(): Promise<void> {
    this.forget();
    this.child.ref();
    if (!this.isOnServer) this.kill();
    else if (this.child.connected) this.child.disconnect();
    await this.exited;
    process.off("exit", this.kill);
  }

  private forget(): void {
    if (shared.get(this.key) === this) shared.delete(this.key);
  }

  /** After an error, nobody else is given this database. Between jobs, it does not keep Node running. */
  private ask<T>(job: OpenJob | PlayJob): Promise<T> {
    const { child } = this;
    const answered = this.lastJob.then(async () => {
      let timer: NodeJS.Timeout | undefined;
      let onExit = (): void => {};
      for (const handle of [child, child.channel]) handle?.ref();
      const reply = await new Promise<JobReply<T>>((resolve) => {
        const fail = (message: string): void => resolve({ code: "postgres", message });
        onExit = () => fail("The process that ran the database has ended.");
        const tooLong = `The database took more than ${LONGEST_PLAY_SECONDS} s over a statement.`;
        if ("log" in job) timer = setTimeout(fail, 1000 * LONGEST_PLAY_SECONDS, tooLong);
        child
          .once("exit", onExit)
          .once("message", resolve as () => void)
          .send(job, (error) => error && onExit());
      });
      clearTimeout(timer);
      child.off("exit", onExit);
      for (const handle of [child, child.channel]) handle?.unref();
      if ("result" in reply) return reply.result;
      this.forget();
      throw new RmcError(reply.code, reply.message);
    });
    // A database that has failed may hold anything, so every later job fails too.
    this.lastJob = answered.catch((error: unknown) => {
      throw new RmcError(
        "postgres",
        `An earlier statement spoilt this database, which checks share: ${messageOf(error)}`,
      );
    });
    this.lastJob.catch(() => {});
    return answered;
  }
}
