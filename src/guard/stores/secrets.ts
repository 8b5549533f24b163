// Keeps passwords out of errors. In a malformed URL a password can land in any part: the host, the database, the user.
// So nothing here looks for the password. Whatever came from a connection string is not shown at all.
import { messageOf } from "../../base/errors.ts";
import { badUsage } from "../errors.ts";

/** A text that was meant as something else, such as a path or a key, unless it could be a connection string. */
export function discreetly(text: string, instead = "…"): string {
  return /:\/\/|@|(password|pwd)\s*=|.{2}:/i.test(text) ? instead : text;
}

/** Refuses a URL that the driver would take apart wrongly, and then look up a piece of the password as a host. */
export function checkUrl(url: string): void {
  if (url.startsWith("/") || url.startsWith("socket:")) return;
  const tail = /^[a-z][a-z\d+.-]*:\/\/[^/?#]*(.*)$/is.exec(url)?.[1];
  const unexplained = tail?.replace(/[?&](user|password|host|options|application_name)=[^&#]*/g, "");
  if (unexplained !== undefined && !/[@#]/.test(unexplained)) return;
  throw badUsage(
    "That is not a PostgreSQL URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE. It is not shown, since it may " +
      "hold a password. In a password, write / as %2F, ? as %3F, # as %23 and @ as %40.",
  );
}

/** A failure to connect, with its code and without the names that it quotes. */
export function withoutNames(thrown: unknown): Error {
  // A refused connection to a name with several addresses has its reasons in `errors`, and no message.
  const error = thrown instanceof AggregateError ? thrown.errors[0] : thrown;
  const { code, syscall } = (error ?? {}) as NodeJS.ErrnoException;
  const said = messageOf(error).replace(/["«»„“].*/s, (quoted) => quoted.replace(/^.*["«»“”]|^.*/s, '"…"'));
  const reason = syscall ? `${syscall} ${code}` : said.replace(/: .*/s, "");
  return Object.assign(new Error(`cannot connect to PostgreSQL: ${reason}`), { code });
}
