// How every text file that a user names is read.
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import type { ErrorCode } from "../base/codes.ts";
import { messageOf, RmcError } from "../base/errors.ts";
import { formatBytes } from "../base/units.ts";

export interface InputKind {
  readonly mostBytes?: number;
  /** For a file that is too large, or is not text. */
  readonly code?: ErrorCode;
  /** Refuses a stray byte. Otherwise it becomes U+FFFD, as suits a log that quotes text in another encoding. */
  readonly fatal?: boolean;
  /** Is read in place of the file. */
  readonly stream?: AsyncIterable<Buffer>;
}

/** The text of a file in UTF-8 or, as PowerShell's `>` writes it, UTF-16. Reading stops at the limit. */
export async function readText(path: string, kind: InputKind = {}): Promise<string> {
  const { mostBytes = 256 * 2 ** 20, code = "cannot-read", fatal = false, stream } = kind;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of stream ?? createReadStream(path)) {
      size += chunk.length;
      if (size > mostBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code;
    if (cause === "ENOENT") throw new RmcError("no-such-file", `There is no file at ${resolve(path)}.`);
    const reason = cause === "EISDIR" ? "it is a folder" : messageOf(error);
    throw new RmcError("cannot-read", `Cannot read ${path}: ${reason}.`);
  }
  if (size > mostBytes) throw new RmcError(code, `${path} is larger than the limit of ${formatBytes(mostBytes)}.`);
  const bytes = Buffer.concat(chunks);
  const encoding = encodingOf(bytes);
  try {
    const text = new TextDecoder(encoding, { fatal }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // The decoder does not say where.
  }
  const [before] = new TextDecoder(encoding).decode(bytes).split(/[\0\ufffd]/, 1);
  const line = before.split("\n").length;
  throw new RmcError(code, `${path}, line ${line}: This is not UTF-8 or UTF-16 text. Save it as UTF-8.`);
}

/** By the byte order mark, or else by the zero byte in a first character that is ASCII (YAML 1.2, section 5.2). */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return (first === 0xff && second === 0xfe) || second === 0 ? "utf-16le" : "utf-8";
}
