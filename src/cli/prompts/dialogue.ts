// The two ways to talk to a user: menus on a terminal, and lines from a pipe. Both give a line of text as the answer.
import { createInterface } from "node:readline";
import { printable, printableLines } from "../../base/text.ts";
import { print, printError, styleFor } from "../terminal.ts";
import type { Screen } from "./screen.ts";

/** An entry in a menu. It gives a line, opens another menu, or asks for the end of a line. */
export interface MenuEntry {
  readonly label: string;
  readonly about?: string;
  readonly line: string;
  readonly choices?: readonly MenuEntry[];
  readonly ask?: { readonly question: string; readonly standard: string };
}

export interface Dialogue extends Screen {
  /** Whether the user sees the choices. If not, whoever asks should print them. */
  readonly hasMenus: boolean;
  say(text: string): void;
  complain(message: string): void;
  /** The next line, or nothing at the end of the input or on Ctrl-C. `preferred` is the line to put the cursor on. */
  choose(question: string, choices: readonly MenuEntry[], preferred?: string): Promise<string | undefined>;
  close(): void;
}

/** Runs `talk` with menus if both ends are a terminal that can draw them, and with lines otherwise. */
export async function withDialogue(talk: (dialogue: Dialogue) => Promise<void>): Promise<void> {
  const isTerminal = process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== "dumb";
  const dialogue = isTerminal ? await menus() : lines();
  try {
    await talk(dialogue);
  } finally {
    dialogue.close();
  }
}

function lines(): Dialogue {
  const reader = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY });
  const input = reader[Symbol.asyncIterator]();
  return {
    style: styleFor(process.stdout),
    columns: 100,
    hasMenus: false,
    say: print,
    complain: printError,
    async choose() {
      for (let next = await input.next(); !next.done; next = await input.next()) {
        const line = next.value.trim();
        if (line === "" || line.startsWith("#")) continue;
        print(`\n> ${printable(line)}`);
        return line;
      }
      return undefined;
    },
    close() {
      reader.close();
      process.stdin.destroy();
    },
  };
}

async function menus(): Promise<Dialogue> {
  const { isCancel, log, select, text, updateSettings } = await import("@clack/prompts");
  // Otherwise Ctrl-D closes the input, and the menu never answers.
  updateSettings({ aliases: { "\x04": "cancel" } });
  const choose: Dialogue["choose"] = async (message, choices, preferred) => {
    const options = choices.map((value) => ({
      value,
      label: printable(value.label),
      hint: value.about && printable(value.about),
    }));
    const chosen = await select({ message, options, initialValue: choices.find(({ line }) => line === preferred) });
    if (isCancel(chosen)) return undefined;
    const { ask, line, label } = chosen;
    if (chosen.choices) return (await choose(label, chosen.choices)) ?? choose(message, choices);
    if (!ask) return line;
    const answer = await text({ message: ask.question, placeholder: ask.standard, defaultValue: ask.standard });
    return isCancel(answer) ? choose(message, choices) : `${line} ${answer}`;
  };
  return {
    style: styleFor(process.stdout),
    get columns() {
      return Math.max(40, (process.stdout.columns || 80) - 4);
    },
    hasMenus: true,
    say: (message) => log.message(message),
    complain: (message) => log.error(printableLines(message)),
    choose,
    close: () => print(""),
  };
}
