// How every command writes a file: whole or not at all, and never over a file of another kind.
import * as fs from "node:fs";
import { dirname, resolve } from "node:path";
import { Writable } from "node:stream";
import writeFileAtomic from "write-file-atomic";
import { messageOf, RmcError } from "../base/errors.ts";

/** A larger file is not read to see what it is. */
const LARGEST_OWN_FILE = 2 ** 28;
const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "its folder does not exist.",
  ENOTDIR: "its folder is a file.",
  EACCES: "permission is denied.",
  EROFS: "the file system is read-only.",
  ENOSPC: "the disk is full.",
  EDQUOT: "the disk quota is used up.",
  EFBIG: "it would pass the limit on a file's size.",
};

/** What a command writes. */
export interface OutputKind {
  /** As in "a trace". */
  readonly name: string;
  /** A JSON file with this field and value is earlier output, and may be replaced. Without a mark, no file may be. */
  readonly mark?: readonly [field: string, value: string];
}

/** Refuses a path that `writeOutput` would refuse. Call it before work that takes long. */
export function checkOutput(path: string, kind: OutputKind): void {
  explained(path, () => {
    if (path === "") throw new Error("it needs a name.");
    const stat = fs.statSync(path, { throwIfNoEntry: false });
    if (stat && (standardStream(stat) || isStream(stat))) return;
    if (stat?.isDirectory() || path.endsWith("/")) throw new Error("it is a folder. Give the name of a file.");
    if (stat && !isReplaceable(path, stat, kind)) {
      throw new Error(`it already exists${kind.mark ? `, and is not ${kind.name}` : ""}. Choose another name.`);
    }
    if (stat) fs.accessSync(path, fs.constants.W_OK);
    fs.accessSync(dirname(linkTarget(path)), fs.constants.W_OK);
  });
}

/** Writes a file, through any symbolic link. A pipe or a device is written to, and stays what it is. */
export function writeOutput(path: string, text: string, kind: OutputKind): void {
  checkOutput(path, kind);
  explained(path, () => {
    const stat = fs.statSync(path, { throwIfNoEntry: false });
    const standard = stat && standardStream(stat);
    // The stream's own `write` may have been pointed elsewhere, to keep a model's output out of a result.
    if (standard) Writable.prototype.write.call(standard, text, "utf8");
    else if (stat && isStream(stat)) fs.writeFileSync(path, text);
    else replaceFiles([[path, text]]);
  });
}

/** Replaces files without asking what they are. None changes until all are on disk. */
export function replaceFiles([file, ...others]: readonly (readonly [path: string, text: string])[]): void {
  if (file === undefined) return;
  const [path, text] = file;
  // The library writes with one system call and ignores a short count, so on a full disk it would keep half a file.
  const fill = (draft: string): void => {
    fs.writeFileSync(draft, text);
    replaceFiles(others);
  };
  writeFileAtomic.sync(linkTarget(path), "", { tmpfileCreated: fill });
}

/** Why a write failed, as the end of a sentence. */
export function writeProblem(error: unknown): string {
  return CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error);
}

function explained(path: string, work: () => void): void {
  try {
    work();
  } catch (error) {
    throw new RmcError("cannot-write", `Cannot write ${path || "the file"}: ${writeProblem(error)}`, { cause: error });
  }
}

function isStream(stat: fs.Stats): boolean {
  return stat.isFIFO() || stat.isCharacterDevice();
}

/** `/dev/stdout` may be a socket, which cannot be opened, or a file that already holds other output. */
function standardStream({ dev, ino }: fs.Stats): NodeJS.WriteStream | undefined {
  return [process.stdout, process.stderr].find(({ fd }) => {
    const own = fs.fstatSync(fd);
    return own.dev === dev && own.ino === ino;
  });
}

function isReplaceable(path: string, stat: fs.Stats, { mark }: OutputKind): boolean {
  if (!stat.isFile()) return false;
  if (stat.size === 0) return true;
  if (mark === undefined || stat.size > LARGEST_OWN_FILE) return false;
  const text = new TextDecoder().decode(fs.readFileSync(path));
  try {
    return JSON.parse(text)[mark[0]] === mark[1];
  } catch {
    return false;
  }
}

/** Where a path leads, even if nothing is there yet. */
function linkTarget(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path);
  if (!fs.lstatSync(path, { throwIfNoEntry: false })) return path;
  return linkTarget(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}
