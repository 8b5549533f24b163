// The commands of `rmc step`. `rmc learn` takes the ones that move through the history.

import { counted, printable } from "../../base/text.ts";
import { renderTrace } from "../../formats/text/trace.ts";
import { renderWarnings } from "../../formats/text/warnings.ts";
import { checkHere } from "../../search/check-here.ts";
import { type Hint, PATIENCE } from "../../tools/session/hint.ts";
import type { Session } from "../../tools/session/session.ts";
import { hintSentence } from "../../tools/session/words.ts";
import { countOf } from "../options.ts";
import type { CommandResult, PromptCommand } from "./converse.ts";
import { saveTrace } from "./save.ts";
import { renderBranches, renderFaults, type Screen } from "./screen.ts";

export const historyCommands: readonly PromptCommand[] = [
  {
    name: "undo",
    about: "take back the last step",
    menu: ({ position }) => position > 0,
    run: (session) => ({ session: session.undo() }),
  },
  {
    name: "redo",
    about: "take an undone step again",
    menu: ({ position, timeline }) => position < timeline.length,
    run: (session) => ({ session: session.redo() }),
  },
  {
    name: "goto",
    takes: "[N]",
    about: "go to step N of this branch, or to its start",
    menu: () => false,
    run: (session, text) => ({ session: session.goTo(countOf(text || "0", "The step", 0, session.timeline.length)) }),
  },
];

export function hintOutcome(hint: Hint, sentence: string): CommandResult {
  return {
    message: printable(`Hint: ${sentence}`),
    suggestion: hint.verdict === "violated" ? hint.steps[0] : undefined,
  };
}

/** `source` is the model as the command line named it. */
export function stepCommands(screen: Screen, source: string): PromptCommand[] {
  return [
    {
      name: "hint",
      takes: "[PROPERTY]",
      about: "the next step on a shortest path to a violation",
      run(session, property) {
        const hint = session.hint(property === "" ? [] : [property]);
        const outcome = hintOutcome(hint, hintSentence(hint));
        const warnings = hint.verdict === "holds" ? renderWarnings(warningsOf(session), screen.style) : "";
        return { ...outcome, message: [outcome.message, warnings].filter(Boolean).join("\n") };
      },
    },
    ...historyCommands,
    {
      name: "branch",
      takes: "[N]",
      about: "list the branches tried, or go to the end of one",
      menu: ({ branches }) =>
        branches.length > 1 && {
          choices: branches.map((labels, index) => ({ label: labels.join(" → "), line: `:branch ${index + 1}` })),
        },
      run: (session, text) =>
        text === ""
          ? { message: renderBranches(session) }
          : { session: session.switchBranch(countOf(text, "The branch", 1, session.branches.length) - 1) },
    },
    {
      name: "fault",
      takes: "[NAME]",
      about: "list the faults, or switch one on or off",
      menu({ faults, setup }) {
        const choices = Object.entries(setup.family.faults ?? {}).map(([name, about]) => ({
          label: `${faults.includes(name) ? "[on] " : "[off]"} ${name}`,
          line: `:fault ${name}`,
          about,
        }));
        return choices.length > 0 && { choices };
      },
      run: (session, name) => (name === "" ? { message: renderFaults(session) } : switchFault(session, name)),
    },
    {
      name: "start",
      takes: "[N]",
      about: "begin again with no history, in initial state N",
      menu: ({ setup: { starts } }) =>
        starts > 1 && { ask: { question: `Initial state, 1 to ${starts}`, standard: "1" } },
      run(session, text) {
        const start = text === "" ? undefined : countOf(text, "The initial state", 1, session.setup.starts) - 1;
        return { session: session.restart(start) };
      },
    },
    {
      name: "trace",
      about: "show the run so far",
      menu: ({ position }) => position > 0,
      run: ({ trace }) => ({ message: renderTrace(trace, screen.style, screen.columns) }),
    },
    {
      name: "save",
      takes: "[FILE]",
      about: "save the run so far for rmc replay (default: trace.json)",
      menu: () => ({ ask: { question: "Save the trace as", standard: "trace.json" } }),
      run: (session, path) => ({ message: saveTrace(session, source, path || "trace.json") }),
    },
  ];
}

/** They come from a search of the whole model: from the present state, an action may rightly never fire again. */
function warningsOf({ setup: { family, instance, cache }, params, faults }: Session): readonly string[] {
  return instance.definition.dynamics.isAsync ? [] : checkHere(family, { ...PATIENCE, params, faults, cache }).warnings;
}

function switchFault(before: Session, name: string): CommandResult {
  const session = before.switchFault(name);
  const lost = before.position - session.position;
  const switched = `The fault ${name} is now ${session.faults.includes(name) ? "on" : "off"}.`;
  const cut = lost > 0 ? ` The last ${counted(lost, "step")} can no longer happen.` : "";
  return { session, message: printable([switched + cut, ...(session.setup.instance.overridden ?? [])].join(" ")) };
}
