// Keeps passwords out of messages and reports, which end up in CI logs and bug trackers.

import type { ErrorCode } from "./codes.ts";
import { RmcError } from "./errors.ts";

const HIDDEN = "***";
/** From the colon after a URL's user to its last `@`. */
const IN_ANY_URL = /(\b[a-z][\w+.-]+:\/+[^\s:@/]*:)\S+@/gi;
const AS_SETTING = /(?:password|passwd|pwd)\s*=\s*('[^']*'|.+?(?=[&;\s]+\w+=|$))/gis;

/** A flag that takes a server's URL. */
export interface UrlFlag {
  readonly flag: string;
  readonly protocols: readonly string[];
  readonly example: string;
  readonly code: ErrorCode;
}

/** Reads a URL in which the password can be told from the rest. An error never repeats what was given. */
export function serverUrl(given: string, { flag, protocols, example, code }: UrlFlag): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  const isOurKind = protocols.some((protocol) => given.trim().toLowerCase().startsWith(`${protocol}//`));
  if (url && isOurKind && isUnambiguous(url)) return url;
  const advice = "In a password, percent-encode any of / ? # % & as %2F %3F %23 %25 %26.";
  const mayNeedEncoding = isOurKind && /[@=]/.test(given);
  throw new RmcError(code, `${flag} needs a URL such as ${example}.${mayNeedEncoding ? `\n${advice}` : ""}`);
}

/** A `/`, `?`, `#` or `&` in a password ends it early, and the rest would be shown as another part of the URL. */
function isUnambiguous({ username, password, pathname, search, searchParams, hash }: URL): boolean {
  if (hash !== "" || /@|password=/i.test(pathname)) return false;
  if (pathname === "" && search.includes("@") && username + password === "") return false;
  const settings = search.slice(1).split("&").filter(Boolean);
  if (!settings.every((setting) => /^\w+=/.test(setting))) return false;
  if ([...searchParams].some(([name, value]) => !isPasswordName(name) && /password=/i.test(value))) return false;
  try {
    decodeURIComponent([username, password, search].join());
    return true;
  } catch {
    return false;
  }
}

/** Whether a parameter of a URL holds a password. */
export function isPasswordName(name: string): boolean {
  return /password|passwd|pwd/i.test(name);
}

/** Hides the passwords that these words hold, such as a command's arguments, and that of any URL. */
export function hidePasswords(text: string, words: readonly string[]): string {
  // Only in its place: a password such as "postgres" would otherwise be given away by the gaps that it left.
  const hide = (shown: string, password: string): string => {
    const literal = password.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
    const inPlace = `(?<=:|rediss?:/+)${literal}(?=@)|(?<=(?:password|passwd|pwd)["']?\\s*[:=]\\s*["']?)${literal}`;
    return shown.replace(new RegExp(inPlace, "gi"), HIDDEN);
  };
  return words.flatMap(passwordsIn).flatMap(spellingsOf).reduce(hide, text).replace(IN_ANY_URL, `$1${HIDDEN}@`);
}

/** What may be a password in a word, however far that is from a valid URL. */
function passwordsIn(word: string): string[] {
  const value = word.replace(/^--[\w-]+=/, "");
  const settings = [...value.matchAll(AS_SETTING)].map((match) => match[1]);
  const isPath = /^([a-z]:[\\/]|file:)/i.test(value);
  const afterScheme = value.replace(/^[^:@]*:\/+/, "");
  const afterUser = /:(.+)@/s.exec(afterScheme) ?? /^\W*rediss?:\/+(.+)@/is.exec(value);
  return afterUser && !isPath ? [afterUser[1], ...settings] : settings;
}

/** As typed, as a message quotes it, and as part of a path. */
function spellingsOf(password: string): string[] {
  return [password, JSON.stringify(password).slice(1, -1), password.replace(/\/+/g, "/")];
}
