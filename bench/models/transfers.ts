// Coins move between accounts, one at a time, from any account to any other. A state has up to 56 successors.
import { model, t } from "rmc";

const ACCOUNTS = 8;
const COINS = 23;
const accounts = Array.from({ length: ACCOUNTS }, (_, account) => account);

export default model({
  state: { balance: t.array(t.int(0, COINS), ACCOUNTS) },
  init: { balance: accounts.map((account) => (account === 0 ? COINS : 0)) },
})
  .action("transfer", {
    each: { from: accounts, to: accounts },
    when: (s, { from, to }) => from !== to && s.balance[from] > 0,
    run(s, { from, to }) {
      s.balance[from]--;
      s.balance[to]++;
    },
  })
  .invariant("no coin is lost", (s) => s.balance.reduce((sum, coins) => sum + coins, 0) === COINS);
