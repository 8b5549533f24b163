import { withContractProperties } from "../../properties/contract.ts";
import { family } from "../../src/model/index.ts";
import { contractActions } from "./actions.ts";
import { about, faults, overrides, params, presets } from "./options.ts";

const made = family({
  name: "contract",
  summary: "a run of steps with one approval, under crashes, forks and stray resumes",
  params,
  about,
  presets,
  faults,
  source: { url: "rmc:contract" },
  validate: ({ gate, tasks }) =>
    gate > tasks
      ? `The parameter gate must be at most tasks (${tasks}); got ${gate}. The nearest valid value is ${tasks}.`
      : undefined,
  build: ({ params, faults }) => withContractProperties(contractActions(params, faults), params),
});

/** The Resume Contract: a run of steps with one approval, crashes, forks, and 13 faults that can be switched on. */
export const contract: typeof made = { ...made, overrides };
