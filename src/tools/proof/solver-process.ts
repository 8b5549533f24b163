// Finds z3-solver, and runs it in a process of its own, which can be ended at any moment along with Z3's threads.

import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { RmcError } from "../../base/errors.ts";
import { requirePeer } from "../../base/peers.ts";
import { installedPackageOf, manifestIn } from "../../host/load/installed.ts";
import { ownRequire, workerScript } from "../../host/package.ts";
import type { SolverAnswer, SolverQuery, SolverReply } from "./protocol.ts";

const Z3 = "z3-solver";
const OLDEST_Z3 = "5.0.0";
const USER = "rmc induct --unbounded";
/** How much of the end of the process's stderr an error quotes. */
const LAST_WORDS = 1000;

export class SolverProcess {
  private readonly child: ChildProcess;
  /** Says how the process ended. */
  private readonly ended: Promise<SolverReply>;

  /** Call `close` when done. */
  constructor(path = findZ3()) {
    const child = fork(workerScript("solver"), [path], {
      // V8's optimising compiler would take more time over Z3 than it gave back.
      execArgv: ["--liftoff-only"],
      stdio: ["ignore", "ignore", "pipe", "ipc"],
      // Ctrl-C goes to a whole group of processes.
      detached: true,
      windowsHide: true,
    } as object);
    let stderr = "";
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-LAST_WORDS);
    });
    this.child = child;
    this.ended = new Promise((settle) => {
      const fail = (message: string): void => settle({ status: "error", message: message.trim() });
      child.on("close", (code, signal) => fail(`Its process ended with ${signal ?? `code ${code}`}.\n${stderr}`));
      child.on("error", ({ message }) => fail(message));
    });
  }

  /** One query at a time. */
  async ask(query: SolverQuery): Promise<SolverAnswer> {
    const replied = new Promise<SolverReply>((settle) => this.child.once("message", settle));
    // If it cannot be sent, `ended` says why.
    this.child.send(query, () => {});
    const reply = await Promise.race([replied, this.ended]);
    if (reply.status === "error") throw new RmcError("solver-failed", `${Z3} failed. ${reply.message}`);
    return reply;
  }

  close(): void {
    this.child.kill("SIGKILL");
  }
}

/** Beside rmc, or else in the project at hand, since rmc may be installed globally or run by npx. */
function findZ3(): string {
  for (const require of [ownRequire, createRequire(resolve("package.json"))]) {
    let path: string;
    try {
      path = require.resolve(Z3);
    } catch {
      continue;
    }
    const folder = installedPackageOf(path)?.folder;
    const version = folder === undefined ? undefined : manifestIn(folder).version;
    requirePeer(Z3, version ?? OLDEST_Z3, OLDEST_Z3, USER);
    return path;
  }
  const problem = `${USER} needs the package ${Z3}, which is not installed.`;
  throw new RmcError("not-installed", `${problem} Run: npm install --save-dev ${Z3}`);
}
