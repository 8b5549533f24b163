// An order must ship exactly once, though its database and its message broker share no transaction. So the order and
// its message commit together, a relay publishes the message at least once, and the consumer drops a repeat.
//
//   rmc explore examples/scenarios/outbox.ts
//   rmc explore examples/scenarios/outbox.ts --fault dual-write
//   rmc explore examples/scenarios/outbox.ts --fault mark-first
//   rmc explore examples/scenarios/outbox.ts --fault no-dedupe
import { family, type Remote, scenario } from "rmc";

// The fakes. Each method is one atomic step, as a transaction is.

class Database {
  orders: string[] = [];
  outbox: string[] = [];

  /** Gives false for an order that it already has. */
  insert(order: string): boolean {
    if (this.orders.includes(order)) return false;
    this.orders.push(order);
    return true;
  }
  insertWithMessage(order: string): void {
    if (this.insert(order)) this.outbox.push(order);
  }
  unsent(): string[] {
    return this.outbox;
  }
  markSent(order: string): void {
    this.outbox = this.outbox.filter((other) => other !== order);
  }
}

class Broker {
  log: string[] = [];
  committed = 0;

  publish(order: string): void {
    this.log.push(order);
  }
  poll(): { offset: number; order: string }[] {
    return this.log.map((order, offset) => ({ offset, order })).slice(this.committed);
  }
  commit(offset: number): void {
    this.committed = Math.max(this.committed, offset + 1);
  }
}

class Warehouse {
  shipped: string[] = [];

  ship(order: string): void {
    this.shipped.push(order);
  }
  shipOnce(order: string): void {
    if (!this.shipped.includes(order)) this.ship(order);
  }
}

export default family({
  name: "outbox",
  params: { crashes: 1 },
  about: { crashes: { summary: "crashes in one run", min: 0, max: 2 } },
  faults: {
    "dual-write": "The API saves the order and then publishes it, with no outbox",
    "mark-first": "The relay marks a message as sent before it publishes it",
    "no-dedupe": "The consumer ships an order for every message",
  },
  build({ params: { crashes }, faults }) {
    async function placeOrder(order: string, db: Remote<Database>, broker: Remote<Broker>): Promise<void> {
      if (!faults["dual-write"]) await db.insertWithMessage(order);
      else if (await db.insert(order)) await broker.publish(order);
    }

    async function relay(db: Remote<Database>, broker: Remote<Broker>): Promise<void> {
      for (const order of await db.unsent()) {
        if (faults["mark-first"]) {
          await db.markSent(order);
          await broker.publish(order);
        } else {
          await broker.publish(order);
          await db.markSent(order);
        }
      }
    }

    async function consume(broker: Remote<Broker>, warehouse: Remote<Warehouse>): Promise<void> {
      for (const { offset, order } of await broker.poll()) {
        if (faults["no-dedupe"]) await warehouse.ship(order);
        else await warehouse.shipOnce(order);
        await broker.commit(offset);
      }
    }

    return scenario({
      services: { db: () => new Database(), broker: () => new Broker(), warehouse: () => new Warehouse() },
      processes: {
        api: { run: ({ db, broker }) => placeOrder("o1", db, broker) },
        relay: {
          async run({ db, broker }, { until }) {
            while (true) {
              await until((s) => s.db.outbox.length > 0);
              await relay(db, broker);
            }
          },
        },
        consumer: {
          async run({ broker, warehouse }, { until }) {
            while (true) {
              await until((s) => s.broker.log.length > s.broker.committed);
              await consume(broker, warehouse);
            }
          },
        },
      },
      crashes,
    })
      .invariant("ships only what was ordered", (s) => s.warehouse.shipped.every((id) => s.db.orders.includes(id)))
      .invariant("ships at most once", (s) => s.warehouse.shipped.length <= 1)
      .eventually("ships", (s) => s.warehouse.shipped.length > 0);
  },
});
