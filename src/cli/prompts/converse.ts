// The loop that `rmc step` and `rmc learn` share: show the session, read a line, act on it.
import { didYouMean, nearest, RmcError } from "../../base/errors.ts";
import { show } from "../../base/show.ts";
import { renderColumns } from "../../formats/text/layout.ts";
import { whenReady } from "../../model/not-ready.ts";
import { moveNamed, type Session } from "../../tools/session/session.ts";
import { sentenceFor } from "../../tools/session/words.ts";
import type { Dialogue, MenuEntry } from "./dialogue.ts";
import { type Detail, renderMoves, renderSession } from "./screen.ts";

/** What a command did. */
export interface CommandResult {
  readonly session?: Session;
  readonly message?: string;
  /** The label of a move to put the cursor on. */
  readonly suggestion?: string;
  /** Ends the loop. */
  readonly ends?: boolean;
}

export interface PromptCommand {
  readonly name: string;
  /** What may follow the name, for the help. */
  readonly takes?: string;
  readonly about: string;
  /** Its entry in the menu. `false` leaves it out, and by default it is its name. */
  readonly menu?: (session: Session) => boolean | Pick<MenuEntry, "choices" | "ask">;
  readonly run: (session: Session, argument: string) => CommandResult;
}

/** How the loop ended: by a command, because `isDone` said so, or because the user left. */
export interface ConversationEnd {
  readonly session: Session;
  readonly by: string;
}

export interface Manner {
  /** Ends the loop as soon as it is true. */
  readonly isDone?: (session: Session) => boolean;
  readonly detail?: Detail;
}

const MOVE: PromptCommand = {
  name: "ACTION",
  about: "take an enabled action, by its name or its number",
  run: (session, label) => ({ session: session.take(label) }),
};
const QUIT: PromptCommand = { name: "quit", about: "leave", run: () => ({ ends: true }) };

export async function converse(
  dialogue: Dialogue,
  first: Session,
  own: readonly PromptCommand[],
  { isDone = () => false, detail = "state" }: Manner = {},
): Promise<ConversationEnd> {
  const help: PromptCommand = {
    name: "help",
    about: "list the commands",
    menu: () => false,
    run: () => ({ message: renderColumns([MOVE, ...commands].map(helpRow)) }),
  };
  const commands: readonly PromptCommand[] = [...own, help, QUIT];
  const display = (shown: Session): void => {
    const moves = dialogue.hasMenus || isDone(shown) ? [] : [renderMoves(shown, dialogue)];
    dialogue.say([renderSession(shown, dialogue, detail), ...moves].join("\n"));
  };
  let session = first;
  let suggestion: string | undefined;
  display(session);
  while (!isDone(session)) {
    const line = await dialogue.choose("What happens next?", menuFor(session, commands), suggestion);
    if (line === undefined) return { session, by: QUIT.name };
    try {
      const [command, argument] = interpret(session, commands, line);
      const outcome = await whenReady(() => command.run(session, argument));
      if (outcome.message) dialogue.say(outcome.message);
      if (outcome.session) display(outcome.session);
      session = outcome.session ?? session;
      suggestion = outcome.suggestion;
      if (outcome.ends) return { session, by: command.name };
    } catch (error) {
      if (!(error instanceof RmcError)) throw error;
      dialogue.complain(error.message);
    }
  }
  return { session, by: "done" };
}

/** A line is a move, or else a command, or else a move's number. A leading colon forces a command. */
function interpret(session: Session, commands: readonly PromptCommand[], line: string): [PromptCommand, string] {
  const move = moveNamed(session.moves, line);
  if (move) return [MOVE, move.label];
  const [, word, argument] = /^:?(\S*)\s*(.*)$/s.exec(line) as RegExpExecArray;
  const command = commands.find(({ name }) => name === word.toLowerCase());
  if (command && argument !== "" && command.takes === undefined) {
    throw new RmcError("bad-command", `${command.name} takes nothing after it; got ${show(argument)}.`);
  }
  if (command) return [command, argument];
  const numbered = /^\d+$/.test(line) ? session.moves[Number(line) - 1] : undefined;
  if (numbered) return [MOVE, numbered.label];
  const actions = session.setup.stepper.bindings.map(({ action }) => action);
  if (actions.some((action) => action === line || action === word.split("(")[0])) return [MOVE, line];
  const guess = nearest(line, [...session.moves.map(({ label }) => label), ...commands.map(({ name }) => name)]);
  throw new RmcError(
    "unknown-command",
    `Unknown action or command ${show(line.slice(0, 80))}.${didYouMean(guess)} "help" lists the commands.`,
  );
}

function menuFor(session: Session, commands: readonly PromptCommand[]): MenuEntry[] {
  const moves = session.moves.map((move) => ({
    label: move.label,
    line: move.label,
    about: sentenceFor(session.state, move),
  }));
  const others = commands.flatMap(({ name, about, menu }): MenuEntry[] => {
    const entry = menu?.(session) ?? true;
    return entry ? [{ label: `· ${name}`, line: `:${name}`, about, ...(entry === true ? {} : entry) }] : [];
  });
  return [...moves, ...others];
}

function helpRow({ name, takes = "", about }: PromptCommand): string[] {
  return [`${name} ${takes}`.trim(), about];
}
