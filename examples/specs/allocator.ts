// Clients ask for sets of resources, and give them back. After SimpleAllocator in tlaplus/Examples, by Stephan Merz. TLC
// finds 400 states.
import { family, model, t } from "rmc";

const Client = t.symmetric("c1", "c2", "c3");
const Resource = t.symmetric("r1", "r2");
const Resources = t.set(Resource);
const none = { c1: [], c2: [], c3: [] };

export default family({
  name: "SimpleAllocator",
  faults: { "weak-allocator": "The allocator is only weakly fair to each client" },
  build: ({ faults }) =>
    model({
      state: { unsat: t.record(Client, Resources), alloc: t.record(Client, Resources) },
      init: { unsat: none, alloc: none },
    })
      .action("Request", {
        each: { c: Client, S: Resources },
        when: (s, { c, S }) => s.unsat[c].size === 0 && s.alloc[c].size === 0 && S.size > 0,
        run(s, { c, S }) {
          s.unsat[c] = new Set(S);
        },
      })
      .action("Allocate", {
        each: { c: Client, S: Resources },
        when: (s, { c, S }) =>
          S.size > 0 &&
          [...S].every((r) => s.unsat[c].has(r) && Client.values.every((other) => !s.alloc[other].has(r))),
        run(s, { c, S }) {
          for (const r of S) {
            s.alloc[c].add(r);
            s.unsat[c].delete(r);
          }
        },
      })
      .action("Return", {
        each: { c: Client, S: Resources },
        when: (s, { c, S }) => S.size > 0 && S.size < s.alloc[c].size && [...S].every((r) => s.alloc[c].has(r)),
        run(s, { c, S }) {
          for (const r of S) s.alloc[c].delete(r);
        },
      })
      .action("ReturnAll", {
        each: { c: Client },
        fair: "weak",
        when: (s, { c }) => s.alloc[c].size > 0,
        run(s, { c }) {
          s.alloc[c].clear();
        },
      })
      .fairness(faults["weak-allocator"] ? "weak" : "strong", { actions: ["Allocate"], per: ["c"] })
      .invariant("ResourceMutex", (s, { r }) => Client.values.filter((c) => s.alloc[c].has(r)).length <= 1, {
        each: { r: Resource },
      })
      .leadsTo(
        "ClientsWillReturn",
        (s, { c }) => s.unsat[c].size === 0,
        (s, { c }) => s.alloc[c].size === 0,
        {
          each: { c: Client },
        },
      )
      .leadsTo(
        "ClientsWillObtain",
        (s, { c, r }) => s.unsat[c].has(r),
        (s, { c, r }) => s.alloc[c].has(r),
        {
          each: { c: Client, r: Resource },
        },
      )
      .alwaysEventually("InfOftenSatisfied", (s, { c }) => s.unsat[c].size === 0, { each: { c: Client } }),
});
