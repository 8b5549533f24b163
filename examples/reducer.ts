// A search box's reducer, checked as it is, with no schema. Replies can arrive in any order.
//
//   rmc explore examples/reducer.ts
//   rmc explore examples/reducer.ts --fault takes-any-reply
import { family, system } from "rmc";

interface Box {
  readonly query: string;
  /** The query whose results are on the screen. */
  readonly shown: string;
  readonly loading: boolean;
}

type Event = { type: "typed"; query: string } | { type: "replied"; query: string };

function naiveReducer(box: Box, { type, query }: Event): Box {
  return type === "typed" ? { ...box, query, loading: true } : { ...box, shown: query, loading: false };
}

function reducer(box: Box, event: Event): Box {
  return event.type === "replied" && event.query !== box.query ? box : naiveReducer(box, event);
}

/** The reducer's state, and the requests that are on their way. */
interface World {
  readonly box: Box;
  readonly pending: ReadonlySet<string>;
}

const queries = ["cat", "dog"];

export default family({
  name: "search box",
  faults: { "takes-any-reply": "A late reply to an old query is shown" },
  build({ faults }) {
    const reduce = faults["takes-any-reply"] ? naiveReducer : reducer;
    return system<World>({
      init: { box: { query: "", shown: "", loading: false }, pending: new Set() },
      *next({ box, pending }) {
        for (const query of queries.filter((other) => other !== box.query)) {
          yield [`type ${query}`, { box: reduce(box, { type: "typed", query }), pending: new Set(pending).add(query) }];
        }
        for (const query of pending) {
          const rest = new Set([...pending].filter((other) => other !== query));
          yield [`reply ${query}`, { box: reduce(box, { type: "replied", query }), pending: rest }];
        }
      },
    })
      .invariant("results match the query", ({ box }) => box.loading || box.shown === box.query)
      .invariant("never spins for nothing", ({ box, pending }) => !box.loading || pending.has(box.query));
  },
});
