// What each thread is running. V8's inspector interrupts JavaScript to answer, even in a loop that never yields. The
// sessions are within the process: no port is opened.
import { type Runtime, Session } from "node:inspector";
import { isMainThread, threadId } from "node:worker_threads";

const ANSWER_MILLISECONDS = 250;
const TAKE_STACK = `((limit) => {
  Error.stackTraceLimit = 200;
  try { return new Error().stack; } finally { Error.stackTraceLimit = limit; }
})(Error.stackTraceLimit)`;

/** The stacks of the other threads, by id, with 0 for the main one. A thread that waits in native code has none. */
export function stacksOfThreads(): Promise<Map<number, string | undefined>> {
  const session = new Session();
  if (isMainThread) session.connect();
  else session.connectToMainThread();
  const stacks = new Map<number, string | undefined>(isMainThread ? [] : [[0, undefined]]);
  const workers = new Map<string, number>();
  const ask = { method: "Runtime.evaluate", params: { expression: TAKE_STACK } };

  return new Promise((done) => {
    const timer = setTimeout(finish, ANSWER_MILLISECONDS);
    let areAllAsked = false;
    function finish(): void {
      clearTimeout(timer);
      areAllAsked = false;
      // Not from within the session's own callback.
      setImmediate(() => {
        session.disconnect();
        done(stacks);
      });
    }
    const finishIfAnswered = (): void => {
      if (areAllAsked && ![...stacks.values()].includes(undefined)) finish();
    };
    const keep = (thread: number | undefined, answer: Partial<Runtime.EvaluateReturnType> | undefined): void => {
      if (thread !== undefined && answer) stacks.set(thread, String(answer.result?.value));
      finishIfAnswered();
    };
    session.on("NodeWorker.attachedToWorker", ({ params: { sessionId, workerInfo } }) => {
      const thread = Number(/\d+/.exec(workerInfo.title));
      if (thread === threadId) return;
      workers.set(sessionId, thread);
      stacks.set(thread, undefined);
      session.post("NodeWorker.sendMessageToWorker", { sessionId, message: JSON.stringify({ id: 1, ...ask }) });
    });
    session.on("NodeWorker.receivedMessageFromWorker", ({ params: { sessionId, message } }) =>
      keep(workers.get(sessionId), JSON.parse(message).result),
    );
    if (!isMainThread) session.post("Runtime.evaluate", ask.params, (_, answer) => keep(0, answer));
    session.post("NodeWorker.enable", { waitForDebuggerOnStart: false }, (error) => {
      areAllAsked = !error;
      finishIfAnswered();
    });
  });
}

/** From a worker, makes the main thread run an expression in the middle of whatever it is doing. */
export function interruptMainThread(expression: string): void {
  const session = new Session();
  session.connectToMainThread();
  session.post("Runtime.evaluate", { expression });
}
