// Five peers that follow and forget one another. Many of their states have peers that look alike but cannot be swapped,
// which is the hard case for symmetry.
import { model, t } from "rmc";

const Peer = t.symmetric("a", "b", "c", "d", "e");
const idle = { follows: null, heard: [], tired: false };

export default model({
  state: { peers: t.record(Peer, t.struct({ follows: t.optional(Peer), heard: t.set(Peer), tired: t.bool })) },
  init: { peers: { a: idle, b: idle, c: idle, d: idle, e: idle } },
})
  .action("follow", {
    each: { p: Peer, q: Peer },
    when: (s, { p, q }) => p !== q && s.peers[p].follows === null,
    run(s, { p, q }) {
      s.peers[p].follows = q;
    },
  })
  .action("hear", {
    each: { p: Peer, q: Peer },
    when: (s, { p, q }) => s.peers[q].follows === p && !s.peers[p].tired,
    run(s, { p, q }) {
      s.peers[p].heard.add(q);
      s.peers[p].tired = true;
    },
  })
  .action("forget", {
    each: { p: Peer },
    when: (s, { p }) => s.peers[p].follows !== null,
    run(s, { p }) {
      s.peers[p].follows = null;
    },
  })
  .invariant("nobody hears itself", (s, { p }) => !s.peers[p].heard.has(p), { each: { p: Peer } });
