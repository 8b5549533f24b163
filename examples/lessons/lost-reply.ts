// A charge that is retried after an error, and three ways to try to mend it. `rmc learn lost-reply` teaches it.
//
//   rmc explore examples/lessons/lost-reply.ts
//   rmc explore examples/lessons/lost-reply.ts --set handler=withKey
import { family, type Remote, scenario } from "rmc";

class Card {
  charges = 0;
  keys: string[] = [];

  /** It drops a repeat of a key that it has seen. */
  charge(_order: string, key?: string): void {
    if (key !== undefined && this.keys.includes(key)) return;
    if (key !== undefined) this.keys.push(key);
    this.charges++;
  }
}

class Database {
  paid = false;

  isPaid(_order: string): boolean {
    return this.paid;
  }
  markPaid(_order: string): void {
    this.paid = true;
  }
}

type Services = { card: Remote<Card>; db: Remote<Database> };

async function broken(order: string, { card, db }: Services) {
  try {
    await card.charge(order);
  } catch {
    await card.charge(order);
  }
  await db.markPaid(order);
}

async function withPause(order: string, { card, db }: Services) {
  try {
    await card.charge(order);
  } catch {
    await new Promise((wake) => setTimeout(wake, 5000));
    await card.charge(order);
  }
  await db.markPaid(order);
}

async function withKey(order: string, { card, db }: Services) {
  const key = `charge-${order}`;
  try {
    await card.charge(order, key);
  } catch {
    await card.charge(order, key);
  }
  await db.markPaid(order);
}

async function withCheck(order: string, { card, db }: Services) {
  try {
    await card.charge(order);
  } catch {
    if (await db.isPaid(order)) return;
    await card.charge(order);
  }
  await db.markPaid(order);
}

const handlers = { broken, withPause, withKey, withCheck };

export default family({
  name: "lost-reply",
  params: { handler: "broken" },
  about: { handler: { choices: Object.keys(handlers) } },
  build: ({ params }) =>
    scenario({
      services: { card: () => new Card(), db: () => new Database() },
      processes: { checkout: { run: (services) => handlers[params.handler as "broken"]("o1", services) } },
      failures: { "card.charge": 1 },
    }).invariant("charged once", (s) => s.card.charges <= 1, { explain: () => "the card was charged twice" }),
});
