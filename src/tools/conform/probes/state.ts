import { said } from "../call.ts";
import { AdapterFailure } from "../child.ts";
import { type Probe, playAll, scripted } from "./probe.ts";

const VALID_AMOUNT = 100;
const INVALID_AMOUNT = "not-a-number";

const invalid = scripted("invalid", async (trial) => {
  const call = await trial.open("start", { invalid: INVALID_AMOUNT });
  await call.reach("quote:enter");
  const outcome = await call.finish();
  const stored = await trial.perform("inspect", {});
  const amounts = stored.status === "inspected" ? stored.amounts : [];
  if (amounts.some((amount) => amount !== null && typeof amount !== "number")) {
    const manner = outcome.status === "refused" ? "although the run then failed" : "with no error";
    trial.find("invalid-stored", `a string was stored where the schema has a number, ${manner}`);
  }
  if (stored.status === "refused" && stored.code !== "missing") {
    trial.find("unreadable", `the store cannot be read back (${said(stored)})`);
  }
  return `invalid state was ${outcome.status === "refused" ? "rejected" : "dropped with no error"}, and not stored`;
});

/** An `inspect` that sees nothing would pass any framework, so it must first be shown to see valid state. */
const control = scripted("control", async (trial) => {
  await trial.park();
  const stored = await trial.perform("inspect", {});
  if (stored.status === "inspected" && stored.amounts.includes(VALID_AMOUNT)) return "valid state was read back";
  throw new AdapterFailure(`"inspect" did not find the amount ${VALID_AMOUNT} in the store of a valid run`);
});

export const invalidState: Probe = {
  id: "invalid-state",
  property: "CV",
  does: "make a step break the state's schema, then read the store",
  testsStorage: false,
  async run(stage) {
    const played = await playAll(invalid, control)(stage);
    return played[0].report.verdict === "unsupported" ? played.slice(0, 1) : played;
  },
  explain: () => "invalid-persist",
};
