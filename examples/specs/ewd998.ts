// Safra's termination detection in a ring, from Dijkstra's EWD998. After EWD998PCal in tlaplus/Examples, by Markus Kuppe
// and Stephan Merz. TLC finds 321,370 states.
import { family, model, t } from "rmc";

const Color = t.enum("white", "black");
const INITIATOR = 0;

export default family({
  name: "EWD998",
  params: { nodes: 3 },
  about: { nodes: { min: 2, max: 6 } },
  build({ params: { nodes: count } }) {
    const nodes = Array.from({ length: count }, (_, node) => node);
    const Message = t.union({ pl: {}, tok: { q: t.int(-100, 100), color: Color } });

    return model({
      state: {
        network: t.array(t.bag(Message, 3 * count), count),
        active: t.array(t.bool, count),
        color: t.array(Color, count),
        counter: t.array(t.int(-3 * count, 3), count),
      },
      *init() {
        for (let bits = 0; bits < 2 ** count; bits++) {
          yield {
            network: nodes.map((node) => (node === INITIATOR ? [{ type: "tok", q: 0, color: "black" } as const] : [])),
            active: nodes.map((node) => ((bits >> node) & 1) === 1),
            color: nodes.map(() => "black" as const),
            counter: nodes.map(() => 0),
          };
        }
      },
    })
      .action("send", {
        each: { self: nodes, to: nodes },
        when: (s, { self, to }) => to !== self && s.active[self],
        run(s, { self, to }) {
          s.network[to].add({ type: "pl" });
          s.counter[self]++;
        },
      })
      .action("receive", {
        each: { self: nodes, msg: (s, { self }) => s.network[self].of("pl") },
        run(s, { self, msg }) {
          s.counter[self]--;
          s.active[self] = true;
          s.color[self] = "black";
          s.network[self].delete(msg);
        },
      })
      .action("deactivate", {
        each: { self: nodes },
        run(s, { self }) {
          s.active[self] = false;
        },
      })
      .action("passToken", {
        each: { self: nodes, tok: (s, { self }) => s.network[self].of("tok") },
        when: (s, { self }) => self !== INITIATOR && !s.active[self],
        run(s, { self, tok }) {
          const color = s.color[self] === "black" ? "black" : tok.color;
          s.network[self].delete(tok);
          s.network[self - 1].add({ type: "tok", q: tok.q + s.counter[self], color });
          s.color[self] = "white";
        },
      })
      .action("initiateProbe", {
        each: { self: [INITIATOR], tok: (s, { self }) => s.network[self].of("tok") },
        when: (s, { self, tok }) => s.color[self] === "black" || tok.q + s.counter[self] !== 0 || tok.color === "black",
        run(s, { self, tok }) {
          s.network[self].delete(tok);
          s.network[count - 1].add({ type: "tok", q: 0, color: "white" });
          s.color[self] = "white";
        },
      })
      .fairness("weak", { actions: ["send", "receive", "deactivate", "passToken", "initiateProbe"], per: ["self"] })
      .constraint((s) => s.counter.every((counter) => counter < 3))
      .invariant("TerminationDetection", (s) => {
        const isDetected =
          !s.active[INITIATOR] &&
          s.color[INITIATOR] === "white" &&
          s.network[INITIATOR].of("tok").some((tok) => tok.color === "white" && tok.q + s.counter[INITIATOR] === 0);
        return !isDetected || nodes.every((node) => !s.active[node] && !s.network[node].has({ type: "pl" }));
      });
  },
});
