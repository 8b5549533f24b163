// Two workers each add one to a counter, under a lock with a lease. A worker can look at the clock before it writes,
// but its lease may still run out while the write is on its way. Only the store can refuse it then, by its token.
//
//   rmc explore examples/scenarios/lease.ts
//   rmc explore examples/scenarios/lease.ts --fault no-fencing
import { family, type Remote, scenario } from "rmc";

const LEASE_MS = 30_000;

interface Lease {
  /** Each lease has a higher one than the last. */
  readonly token: number;
  readonly expires: number;
}

/** The code under test. */
async function increment(lock: Remote<Lock>, store: Remote<Store>): Promise<"added" | "busy" | "too late"> {
  const lease = await lock.acquire();
  if (!lease) return "busy";
  try {
    const count = await store.read(lease.token);
    if (Date.now() >= lease.expires) return "too late";
    return (await store.write(lease.token, count + 1)) ? "added" : "too late";
  } finally {
    await lock.release(lease.token);
  }
}

class Lock {
  token = 0;
  expires = 0;

  acquire(): Lease | undefined {
    if (Date.now() < this.expires) return undefined;
    this.expires = Date.now() + LEASE_MS;
    return { token: ++this.token, expires: this.expires };
  }
  release(token: number): void {
    if (token === this.token) this.expires = 0;
  }
}

class Store {
  count = 0;

  read(_token: number): number {
    return this.count;
  }
  write(_token: number, count: number): boolean {
    this.count = count;
    return true;
  }
}

class FencedStore extends Store {
  fence = 0;

  /** A read raises the fence too, or an old holder could write between the new one's read and its write. */
  override read(token: number): number {
    this.fence = Math.max(this.fence, token);
    return super.read(token);
  }
  override write(token: number, count: number): boolean {
    return token >= this.fence && super.write(token, count);
  }
}

export default family({
  name: "lease",
  faults: { "no-fencing": "The store takes a write from a worker whose lease has expired" },
  build: ({ faults }) =>
    scenario({
      services: { lock: () => new Lock(), store: () => (faults["no-fencing"] ? new Store() : new FencedStore()) },
      processes: { worker: { copies: 2, run: ({ lock, store }) => increment(lock, store) } },
      delays: ["31s"],
    })
      .invariant(
        "no update is lost",
        (s) => s.store.count >= s.processes.worker.filter(({ result }) => result === "added").length,
      )
      .reachable("both add", (s) => s.store.count === 2),
});
