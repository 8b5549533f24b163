// Runs code on every state of a schema, without listing them. A state is cells, such as `log.length` and `log.2.step`,
// and a cell gets a value only when it is read. So one run stands for all the states that agree on what it read.

/** Thrown on reading a cell that the state does not have. */
export class NoSuchCell extends Error {}

/** Calls `visit` with a `read` for each way in which its reads can be answered. */
export function forEveryState(shape, visit) {
  const choices = [];
  do {
    const cells = new Map();
    const read = (cell) => {
      if (!cells.has(cell)) {
        const values = valuesOf(shapeAt(shape, cell, read));
        choices[cells.size] ??= { index: 0, count: values.length };
        cells.set(cell, values[choices[cells.size].index]);
      }
      return cells.get(cell);
    };
    visit(read, cells);
    while (choices.length > 0 && ++choices.at(-1).index === choices.at(-1).count) choices.pop();
  } while (choices.length > 0);
}

function shapeAt(root, cell, read) {
  return cell.split(".").reduce((shape, key, depth, keys) => {
    if (shape.kind === "list" && key === "length") return { kind: "int", min: 0, max: shape.length };
    if (shape.kind === "list" && key >= 0 && key < read([...keys.slice(0, depth), "length"].join("."))) return shape.of;
    const field = shape.fields?.find(([name]) => name === key);
    if (field === undefined) throw new NoSuchCell(cell);
    return field[1];
  }, root);
}

function valuesOf(shape) {
  if (shape.kind === "bool") return [false, true];
  if (shape.kind === "optional") return [null, ...valuesOf(shape.of)];
  if (shape.kind === "enum") return shape.values;
  return Array.from({ length: shape.max - shape.min + 1 }, (_, index) => shape.min + index);
}

/** The cells of a plain value. */
export function cellsOf(value, path = "") {
  if (typeof value !== "object" || value === null) return [[path.slice(0, -1), value]];
  const entries = [...Object.entries(value), ...(Array.isArray(value) ? [["length", value.length]] : [])];
  return entries.flatMap(([key, part]) => cellsOf(part, `${path}${key}.`));
}

/** The state as a model's code sees it. What the code assigns goes into `writes`. */
export function viewOf(shape, read, writes = new Map(), path = "") {
  const current = (cell) => (writes.has(cell) ? writes.get(cell) : read(cell));
  const part = (inner, key) =>
    inner?.kind === "list" || inner?.kind === "struct"
      ? viewOf(inner, read, writes, `${path}${key}.`)
      : current(path + key);
  const set = (_, key, value) => {
    for (const [cell, scalar] of cellsOf(value, `${path}${key}.`)) writes.set(cell, scalar);
    return true;
  };
  if (shape.kind === "struct") {
    const fields = Object.fromEntries(shape.fields);
    return new Proxy(fields, { get: (_, key) => part(fields[key], key), set });
  }
  const has = (_, key) => key < current(`${path}length`);
  const get = (list, key) => {
    if (key === "length") return current(`${path}length`);
    return key in list ? list[key] : has(list, key) ? part(shape.of, key) : undefined;
  };
  return new Proxy([], { get, set, has });
}
