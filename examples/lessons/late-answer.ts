// An approval that is delivered twice, and three ways to try to mend its handler. `rmc learn late-answer` teaches it.
//
//   rmc explore examples/lessons/late-answer.ts
//   rmc explore examples/lessons/late-answer.ts --set handler=byId
import { family, type Remote, scenario } from "rmc";

class Database {
  /** The first is open. Each is asked when the one before has been answered. */
  questions = ["refund", "close-account"];

  /** Closes the open question and gives it, unless another was asked for. */
  takeOpen(only?: string): string | undefined {
    return only === undefined || only === this.questions[0] ? this.questions.shift() : undefined;
  }
  hasOpen(): boolean {
    return this.questions.length > 0;
  }
}

class Bank {
  done: string[] = [];
  keys: string[] = [];

  /** It drops a repeat of a key that it has seen. */
  perform(action: string, key?: string): void {
    if (key !== undefined && this.keys.includes(key)) return;
    if (key !== undefined) this.keys.push(key);
    this.done.push(action);
  }
}

type Answer = { question: string; approved: boolean };
type Services = { bank: Remote<Bank>; db: Remote<Database> };

async function broken(answer: Answer, { bank, db }: Services) {
  const action = await db.takeOpen();
  if (action && answer.approved) await bank.perform(action);
}

async function byId(answer: Answer, { bank, db }: Services) {
  const action = await db.takeOpen(answer.question);
  if (action && answer.approved) await bank.perform(action);
}

async function withKey(answer: Answer, { bank, db }: Services) {
  const action = await db.takeOpen();
  if (action && answer.approved) await bank.perform(action, `key-${action}`);
}

async function withCheck(answer: Answer, { bank, db }: Services) {
  if (!(await db.hasOpen())) return;
  const action = await db.takeOpen();
  if (action && answer.approved) await bank.perform(action);
}

const handlers = { broken, byId, withKey, withCheck };
const YES = { question: "refund", approved: true };

export default family({
  name: "late-answer",
  params: { handler: "broken" },
  about: { handler: { choices: Object.keys(handlers) } },
  build: ({ params }) =>
    scenario({
      services: { bank: () => new Bank(), db: () => new Database() },
      processes: { delivery: { copies: 2, run: (services) => handlers[params.handler as "broken"](YES, services) } },
    }).invariant("only what was approved", (s) => s.bank.done.every((action) => action === "refund"), {
      explain: () => "the account was closed, and nobody approved that",
    }),
});
