// A charge whose idempotency key is made afresh, and three ways to try to mend it. `rmc learn fresh-key` teaches it.
//
//   rmc explore examples/lessons/fresh-key.ts
//   rmc explore examples/lessons/fresh-key.ts --set handler=keyFromOrder
import { family, type Remote, scenario } from "rmc";

class Card {
  charges = 0;
  keys: string[] = [];

  /** It drops a repeat of a key that it has seen. */
  charge(_order: string, key: string): void {
    if (this.keys.includes(key)) return;
    this.keys.push(key);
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
  if (await db.isPaid(order)) return;
  const key = crypto.randomUUID();
  await card.charge(order, key);
  await db.markPaid(order);
}

async function markFirst(order: string, { card, db }: Services) {
  if (await db.isPaid(order)) return;
  await db.markPaid(order);
  await card.charge(order, crypto.randomUUID());
}

async function markFinally(order: string, { card, db }: Services) {
  if (await db.isPaid(order)) return;
  try {
    await card.charge(order, crypto.randomUUID());
  } finally {
    await db.markPaid(order);
  }
}

async function keyFromOrder(order: string, { card, db }: Services) {
  if (await db.isPaid(order)) return;
  const key = `charge-${order}`;
  await card.charge(order, key);
  await db.markPaid(order);
}

const handlers = { broken, markFirst, markFinally, keyFromOrder };

export default family({
  name: "fresh-key",
  params: { handler: "broken" },
  about: { handler: { choices: Object.keys(handlers) } },
  build: ({ params }) =>
    scenario({
      services: { card: () => new Card(), db: () => new Database() },
      processes: { worker: { run: (services) => handlers[params.handler as "broken"]("o1", services) } },
      crashes: 1,
    })
      .invariant("charged once", (s) => s.card.charges <= 1, { explain: () => "the card was charged twice" })
      .invariant("charged at all", (s) => s.processes.worker[0].status !== "done" || s.card.charges > 0, {
        explain: () => "the job is done, and the card was not charged",
      }),
});
