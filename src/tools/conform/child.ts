import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { formatDuration } from "../../base/units.ts";
import { type Numbered, parseMessage } from "./messages.ts";
import { MESSAGE_PREFIX, type Request } from "./protocol.ts";

const MAX_OUTPUT = 8 * 2 ** 20;
const MAX_MESSAGES = 1000;
const STDERR_KEPT = 4000;

/** How to start an adapter. Without `cwd`, it runs in the case's scratch folder. */
export interface Launch {
  command: string;
  args: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
}

/** The adapter broke down, so nothing can be said about its framework. */
export class AdapterFailure extends Error {
  readonly stderr: string;

  constructor(message: string, stderr = "") {
    super(message);
    this.stderr = stderr;
  }
}

/** Sends a signal to a detached process and everything that it started. */
export function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid !== undefined) process.kill(-pid, signal);
  } catch (error) {
    // macOS gives EPERM for a group of zombies.
    if (!["ESRCH", "EPERM"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
  }
}

/** One adapter process, as a source of valid messages. Nothing here trusts it to behave. */
export class Child {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #op: string;
  readonly #timeoutMs: number;
  readonly #closed: Promise<void>;
  readonly #inbox: Numbered[] = [];
  #line = "";
  #stderr = "";
  #output = 0;
  #messages = 0;
  #ending: string | null = null;
  #problem: string | null = null;
  #wake = () => {};

  constructor(launch: Launch, request: Request, timeoutMs: number) {
    this.#op = request.op;
    this.#timeoutMs = timeoutMs;
    // A process group of its own lets one signal reach whatever the adapter starts.
    const child = spawn(launch.command, launch.args, { cwd: launch.cwd, env: launch.env, detached: true });
    this.#process = child;
    child.on("error", (error) => this.#fail(`could not be started (${error.message})`));
    child.stdin.on("error", () => {}).write(`${JSON.stringify(request)}\n`);
    child.stdout.setEncoding("utf8").on("data", (text: string) => this.#read(text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      if (this.#admits(text)) this.#stderr = (this.#stderr + text).slice(-STDERR_KEPT);
    });
    child.on("exit", () => {
      signalGroup(child.pid, "SIGKILL");
      // A process that left the group could keep the pipes open for ever.
      setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], 5000).unref();
    });
    this.#closed = new Promise((closed) => {
      child.on("close", (code, signal) => {
        this.#ending = signal ? `was ended by ${signal}` : `exited with code ${code}`;
        this.#wake();
        closed();
      });
    });
  }

  /** The next message. Throws if the process breaks the protocol, ends or stays silent. */
  async next(): Promise<Numbered> {
    const message = await this.#take("sent no message");
    if (!message) throw await this.failure(`${this.#ending} before giving a result`);
    return message;
  }

  reply(type: "go" | "wait", id: number): void {
    this.#process.stdin.write(`${JSON.stringify({ type, id })}\n`);
  }

  /** Waits for the clean exit that must follow the result. */
  async exit(): Promise<void> {
    if (await this.#take("gave its result but did not exit"))
      throw await this.failure("sent a message after its result");
    if (this.#process.exitCode !== 0) throw await this.failure(`${this.#ending} after giving its result`);
  }

  signal(signal: NodeJS.Signals): void {
    // Once the process has been reaped, its id may be someone else's.
    if (this.#process.exitCode === null && this.#process.signalCode === null) signalGroup(this.#process.pid, signal);
  }

  async kill(): Promise<void> {
    this.signal("SIGKILL");
    await this.#closed;
  }

  /** Ends the process, and gives the error to throw, with all that it wrote to stderr. */
  async failure(problem: string): Promise<AdapterFailure> {
    await this.kill();
    return new AdapterFailure(`During "${this.#op}", the adapter ${problem}`, this.#stderr.trim());
  }

  /** Waits for a message. Gives nothing if the process ends first. */
  async #take(lateness: string): Promise<Numbered | undefined> {
    const late = `${lateness} for ${formatDuration(this.#timeoutMs)} (--timeout)`;
    const timer = setTimeout(() => this.#fail(late), this.#timeoutMs);
    while (this.#problem === null && this.#inbox.length === 0 && this.#ending === null) {
      await new Promise<void>((wake) => {
        this.#wake = wake;
      });
    }
    clearTimeout(timer);
    if (this.#problem !== null) throw await this.failure(this.#problem);
    return this.#inbox.shift();
  }

  #read(text: string): void {
    if (!this.#admits(text)) return;
    const lines = text.split("\n");
    lines[0] = this.#line + lines[0];
    this.#line = lines.pop() ?? "";
    for (const line of lines) {
      if (!line.startsWith(MESSAGE_PREFIX) || this.#problem !== null) continue;
      const message = parseMessage(line.slice(MESSAGE_PREFIX.length));
      if (typeof message === "string") this.#fail(message);
      else if (++this.#messages > MAX_MESSAGES) this.#fail(`sent more than ${MAX_MESSAGES} messages`);
      else this.#inbox.push(message);
    }
    this.#wake();
  }

  #admits(text: string): boolean {
    this.#output += Buffer.byteLength(text);
    if (this.#output > MAX_OUTPUT) this.#fail(`wrote more than ${MAX_OUTPUT / 2 ** 20} MiB of output`);
    return this.#output <= MAX_OUTPUT;
  }

  #fail(problem: string): void {
    this.#problem ??= problem;
    this.signal("SIGKILL");
    this.#wake();
  }
}
