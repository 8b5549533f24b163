// Peterson's mutual exclusion (1981), for two processes. Each action is one line of the algorithm:
//
//   flag[me] = true; turn = other; while (flag[other] && turn === other); critical section; flag[me] = false
//
//   rmc explore examples/peterson.ts
//   rmc explore examples/peterson.ts --fault reordered
import { family, model, t } from "rmc";

const each = { p: [0, 1] };

export default family({
  name: "peterson",
  faults: { reordered: "The processor swaps the two writes" },
  build: ({ faults: { reordered } }) =>
    model({
      state: {
        at: t.array(t.enum("idle", "trying", "waiting", "critical"), 2),
        flag: t.array(t.bool, 2),
        turn: t.int(0, 1),
      },
      init: { at: ["idle", "idle"], flag: [false, false], turn: 0 },
    })
      .action("first write", {
        each,
        when: (s, { p }) => s.at[p] === "idle",
        run(s, { p }) {
          if (reordered) s.turn = 1 - p;
          else s.flag[p] = true;
          s.at[p] = "trying";
        },
      })
      .action("second write", {
        each,
        fair: "weak",
        when: (s, { p }) => s.at[p] === "trying",
        run(s, { p }) {
          if (reordered) s.flag[p] = true;
          else s.turn = 1 - p;
          s.at[p] = "waiting";
        },
      })
      .action("enter", {
        each,
        fair: "weak",
        when: (s, { p }) => s.at[p] === "waiting" && (!s.flag[1 - p] || s.turn === p),
        run(s, { p }) {
          s.at[p] = "critical";
        },
      })
      .action("leave", {
        each,
        fair: "weak",
        when: (s, { p }) => s.at[p] === "critical",
        run(s, { p }) {
          s.flag[p] = false;
          s.at[p] = "idle";
        },
      })
      .invariant("mutual exclusion", (s) => !s.at.every((place) => place === "critical"))
      .deadlockFree("no deadlock")
      .leadsTo(
        "no starvation",
        (s) => s.at[0] === "trying",
        (s) => s.at[0] === "critical",
      ),
});
