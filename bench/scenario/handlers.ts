// Small payment handlers, the fakes that they call, and the verdict on each. `rmc explore` takes this file.
import { randomUUID } from "node:crypto";
import { family, type Remote, scenario } from "rmc";

export class Db {
  paid = false;
  claimed = false;
  reserved = false;
  attempt = 1;

  isPaid(): boolean {
    return this.paid;
  }
  markPaid(): void {
    this.paid = true;
  }
  claim(): boolean {
    if (this.claimed) return false;
    this.claimed = true;
    return true;
  }
  release(): void {
    this.claimed = false;
  }
  reserveStock(): void {
    this.reserved = true;
  }
  currentAttempt(): number {
    return this.attempt;
  }
  closeAttempt(attempt: number): void {
    if (attempt === this.attempt) this.attempt++;
  }
}

export class Card {
  charges = 0;
  keys: string[] = [];

  charge(key?: string): void {
    if (key !== undefined && this.keys.includes(key)) return;
    if (key !== undefined) this.keys.push(key);
    this.charges++;
  }
  wasCharged(): boolean {
    return this.charges > 0;
  }
}

interface Clients {
  readonly db: Remote<Db>;
  readonly card: Remote<Card>;
  readonly sleep: (milliseconds: number) => Promise<void>;
}

type Handler = (clients: Clients) => Promise<void>;

const unlessPaid =
  (charge: Handler): Handler =>
  async (clients) => {
    if (await clients.db.isPaid()) return;
    await charge(clients);
    await clients.db.markPaid();
  };

const plain = unlessPaid(({ card }) => card.charge());
const keyed = unlessPaid(({ card }) => card.charge("o1"));
const freshKey = unlessPaid(({ card }) => card.charge(randomUUID()));
const retries = unlessPaid(({ card }) => card.charge().catch(() => card.charge()));

const races = unlessPaid(async ({ card, sleep }) => {
  const winner = await Promise.race([card.charge(), sleep(5000).then(() => "timer")]);
  if (winner === "timer") await card.charge();
});

const asksFirst = unlessPaid(async ({ card }) => {
  if (!(await card.wasCharged())) await card.charge();
});

const claims: Handler = async ({ db, card }) => {
  if (!(await db.claim())) return;
  await card.charge();
  await db.markPaid();
};

/** A copy that did not get the claim releases it too, which lets a third in. */
const releasesAlways: Handler = async (clients) => {
  try {
    if (await clients.db.claim()) await plain(clients);
  } finally {
    await clients.db.release();
  }
};

/** It takes a new key only once the card says that the old one charged nothing, but another copy may still hold that. */
const keyedByAttempt = unlessPaid(async ({ db, card }) => {
  await db.reserveStock();
  const attempt = await db.currentAttempt();
  try {
    await card.charge(`o1-${attempt}`);
  } catch (error) {
    if (await card.wasCharged()) return;
    await db.closeAttempt(attempt);
    throw error;
  }
});

export interface Row {
  readonly name: string;
  readonly handler: Handler;
  readonly copies: number;
  readonly crashes: number;
  /** Of `card.charge`. */
  readonly failures: number;
  /** The other property holds. Without this, both do. */
  readonly violates?: "charged once" | "charged";
}

function row(name: string, handler: Handler, bounds: Partial<Row>, violates?: Row["violates"]): Row {
  return { name, handler, copies: 1, crashes: 0, failures: 0, ...bounds, violates };
}

export const ROWS: readonly Row[] = [
  row("plain", plain, {}),
  row("plain, 2 copies", plain, { copies: 2 }, "charged once"),
  row("plain, 1 crash", plain, { crashes: 1 }, "charged once"),
  row("claims, 2 copies", claims, { copies: 2 }),
  row("claims, 1 crash", claims, { crashes: 1 }, "charged"),
  row("keyed, 2 copies, 1 crash, 1 failure", keyed, { copies: 2, crashes: 1, failures: 1 }),
  row("fresh key, 1 crash", freshKey, { crashes: 1 }, "charged once"),
  row("retries, 1 failure", retries, { failures: 1 }, "charged once"),
  row("races a timer", races, {}, "charged once"),
  row("asks first, 1 crash", asksFirst, { crashes: 1 }, "charged once"),
  // Two deeper bugs, each beside bounds that are too small to show it.
  row("always releases, 2 copies", releasesAlways, { copies: 2 }),
  row("always releases, 3 copies", releasesAlways, { copies: 3 }, "charged once"),
  row("keyed by attempt, 1 failure", keyedByAttempt, { failures: 1 }),
  row("keyed by attempt, 2 copies, 1 failure", keyedByAttempt, { copies: 2, failures: 1 }, "charged once"),
];

const sleep = (milliseconds: number) => new Promise<void>((wake) => setTimeout(wake, milliseconds));

export function scenarioFor({ handler, copies, crashes, failures }: Row) {
  return scenario({
    services: { db: () => new Db(), card: () => new Card() },
    processes: { handler: { copies, run: ({ db, card }) => handler({ db, card, sleep }) } },
    crashes,
    failures: failures > 0 ? { "card.charge": failures } : {},
  })
    .invariant("charged once", (s) => s.card.charges <= 1)
    .eventually("charged", (s) => s.card.charges > 0);
}

export default family({
  name: "handlers",
  params: { row: 0 },
  about: { row: { min: 0, max: ROWS.length - 1 } },
  build: ({ params }) => scenarioFor(ROWS[params.row]),
});
