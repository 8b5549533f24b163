/** The file that `rmc init --scenario` writes, in TypeScript or in plain JavaScript. */
export function starterScenario(isTyped: boolean): string {
  const typed = (text: string): string => (isTyped ? text : "");
  return `// A scenario runs your async code through every order of calls, crashes and failures: rmc explore FILE
import { ${typed("type Remote, ")}scenario } from "rmc";

// The code to check. Import your own in its place.
async function pay(order${typed(": string")}, db${typed(": Remote<Db>")}, card${typed(": Remote<Card>")}) {
  if (await db.isPaid(order)) return;
  // This can charge twice. To fix it, change the next line to: await card.charge({ order, key: order });
  await card.charge({ order });
  await db.markPaid(order);
}

// Fakes of what it calls. Their fields are plain data, and each method is one atomic step.
class Db {
  paid = new Set${typed("<string>")}();

  isPaid(order${typed(": string")}) {
    return this.paid.has(order);
  }
  markPaid(order${typed(": string")}) {
    this.paid.add(order);
  }
}

class Card {
  charges${typed(": { order: string; key?: string }[]")} = [];

  // Like a payment provider, it drops a charge whose idempotency key it has seen.
  charge(request${typed(": { order: string; key?: string }")}) {
    if (request.key && this.charges.some(({ key }) => key === request.key)) return;
    this.charges.push(request);
  }
}

export default scenario({
  // What processes share, and what survives a crash.
  services: { db: () => new Db(), card: () => new Card() },
  // The same request arrives twice.
  processes: { handler: { copies: 2, run: ({ db, card }) => pay("o1", db, card) } },
  // A process may lose its memory at any point, and start again.
  crashes: 1,
  // A call may fail before it takes effect, or after.
  failures: { "card.charge": 1 },
})
  .invariant("charged at most once", (s) => s.card.charges.length <= 1)
  .eventually("charged", (s) => s.card.charges.length > 0);
`;
}
