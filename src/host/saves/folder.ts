// The files of a saved search: a manifest, and the pieces of data that it lists. docs/large-searches.md has the format.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import type { XXHashAPI } from "xxhash-wasm";
import { RmcError } from "../../base/errors.ts";
import type { Manifest, Piece, Stream } from "./manifest.ts";

const FORMAT = "rmc-search";
const VERSION = 2;
const READABLE_VERSIONS: readonly unknown[] = [1, VERSION];
const MANIFEST = "search.json";
/** The folder may hold the user's files too, so each of ours has a mark in its name. Those of format 1 have none. */
const MARKED = /^(\d+-[a-z]+|search)\.rmc-[0-9a-f]{12}\.(bin|new)$/;
const PIECE = /^\d+-(states|fingerprints|frontier|nodes|edges|links|records)(\.rmc-[0-9a-f]{12})?\.bin$/;
const CHUNK_WORDS = 2 ** 20;

export class SaveFolder {
  readonly path: string;
  private readonly hasher: XXHashAPI;

  constructor(path: string, hasher: XXHashAPI) {
    this.path = path;
    this.hasher = hasher;
  }

  readManifest(): Manifest | undefined {
    const path = join(this.path, MANIFEST);
    if (!fs.lstatSync(path, { throwIfNoEntry: false })) return undefined;
    if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) throw this.foreign();
    const text = fs.readFileSync(path, "utf8");
    let file: { format?: unknown; version?: unknown; checksum?: unknown; search?: Manifest };
    try {
      file = JSON.parse(text) ?? {};
    } catch {
      throw text.includes(FORMAT) || text === "" ? this.damaged(MANIFEST, "is not valid JSON") : this.foreign();
    }
    if (file.format !== FORMAT) throw this.foreign();
    if (!READABLE_VERSIONS.includes(file.version)) {
      const versions = `format ${String(file.version)}, and this rmc reads formats up to ${VERSION}`;
      throw new RmcError(
        "checkpoint-version",
        `The search in ${this.path} has ${versions}. Upgrade rmc to go on with it.`,
      );
    }
    if (file.checksum !== this.checksumOf(file.search)) throw this.damaged(MANIFEST, "fails its checksum");
    return file.search;
  }

  /** Replaces the manifest in one step, after the pieces are on disk. Until then, the last save stands. */
  commit(search: Manifest): void {
    const draft = join(this.path, markedName("search", "new"));
    const text = JSON.stringify({ format: FORMAT, version: VERSION, checksum: this.checksumOf(search), search });
    withFile(draft, "wx", (file) => {
      fs.writeFileSync(file, `${text}\n`);
      fs.fsyncSync(file);
    });
    this.syncNames();
    // Read only now, so that a file which has taken the manifest's name during the search is refused.
    const replaced = filesOf(this.readManifest());
    fs.renameSync(draft, join(this.path, MANIFEST));
    this.syncNames();
    this.removeUnlisted(replaced, search);
  }

  /** Deletes a save, the manifest first. */
  discard(search: Manifest): void {
    fs.rmSync(join(this.path, MANIFEST));
    this.removeUnlisted(filesOf(search));
  }

  /** Removes what a save that failed or was killed left behind. */
  sweep(): void {
    const ours = fs.readdirSync(this.path).filter((name) => MARKED.test(name));
    this.removeUnlisted(ours, this.readManifest());
  }

  writePiece(stream: Stream, level: number, parts: Iterable<Int32Array>): Piece {
    const name = markedName(`${level}-${stream}`, "bin");
    const hash = this.hasher.create64();
    let words = 0;
    withFile(join(this.path, name), "wx", (file) => {
      for (const part of parts) {
        for (let at = 0; at < part.length; at += CHUNK_WORDS) {
          const bytes = bytesOf(part.subarray(at, at + CHUNK_WORDS));
          hash.update(bytes);
          fs.writeFileSync(file, bytes);
        }
        words += part.length;
      }
      fs.fsyncSync(file);
    });
    return { stream, file: name, words, checksum: hash.digest().toString(16) };
  }

  /** The words of a piece, `chunkWords` at a time. The whole piece is verified before the first is given. */
  *readPiece(piece: Piece, chunkWords: number): Generator<Int32Array> {
    const stat = PIECE.test(piece.file) && fs.statSync(join(this.path, piece.file), { throwIfNoEntry: false });
    if (!stat) throw this.damaged(piece.file, "is missing");
    if (stat.size !== 4 * piece.words) throw this.damaged(piece.file, `has ${stat.size} bytes, not ${4 * piece.words}`);
    const hash = this.hasher.create64();
    for (const chunk of this.chunksOf(piece, CHUNK_WORDS)) hash.update(bytesOf(chunk));
    if (hash.digest().toString(16) !== piece.checksum) throw this.damaged(piece.file, "fails its checksum");
    yield* this.chunksOf(piece, chunkWords);
  }

  private *chunksOf({ file: name, words }: Piece, chunkWords: number): Generator<Int32Array> {
    const buffer = new Int32Array(Math.min(words, chunkWords));
    const file = fs.openSync(join(this.path, name), "r");
    try {
      for (let at = 0; at < words; at += chunkWords) {
        const chunk = buffer.subarray(0, words - at);
        if (fs.readSync(file, bytesOf(chunk)) !== chunk.byteLength) throw this.damaged(name, "could not be read whole");
        yield chunk;
      }
    } finally {
      fs.closeSync(file);
    }
  }

  private removeUnlisted(names: readonly string[], manifest?: Manifest): void {
    const listed = new Set(manifest?.pieces.map(({ file }) => file));
    for (const name of names) if (!listed.has(name)) fs.rmSync(join(this.path, name), { force: true });
  }

  private checksumOf(search: unknown): string {
    return this.hasher.h64ToString(JSON.stringify(search ?? null));
  }

  private syncNames(): void {
    if (process.platform !== "win32") withFile(this.path, "r", fs.fsyncSync);
  }

  private foreign(): RmcError {
    const problem = `${join(this.path, MANIFEST)} is not a saved search, and rmc will not replace it.`;
    return new RmcError("checkpoint-foreign", `${problem} Use another folder.`);
  }

  private damaged(file: string, problem: string): RmcError {
    const advice = "Nothing was changed. Restore the file, or use an empty folder to start again.";
    return new RmcError("checkpoint-damaged", `The search in ${this.path} is damaged: ${file} ${problem}. ${advice}`);
  }
}

/** The files that a manifest lists, but for any whose name no piece can have. */
function filesOf(manifest: Manifest | undefined): string[] {
  return (manifest?.pieces ?? []).map(({ file }) => file).filter((name) => PIECE.test(name));
}

function markedName(stem: string, extension: string): string {
  return `${stem}.rmc-${randomBytes(6).toString("hex")}.${extension}`;
}

function withFile(path: string, flags: string, use: (file: number) => void): void {
  const file = fs.openSync(path, flags);
  try {
    use(file);
  } finally {
    fs.closeSync(file);
  }
}

function bytesOf(words: Int32Array): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}
