import { expect, test } from "vitest";
import { parseResult } from "../../../src/cli/commands/guard/result.ts";

test.each([
  "9007199254740991",
  "[-0, 0.0, 0.1, 19.90, 100.000, 1e21, 2.5E-7]",
  '{"id": "1234567890123456789", "1234567890123456789": "a \\" 1234567890123456789"}',
])("%s is kept", (json) => expect(parseResult(json)).toEqual(JSON.parse(json)));

test.each([
  "9007199254740993",
  "-1234567890123456800",
  "0.12345678901234567891",
  "9007199254740993.0",
  "1e400",
  "1e-400",
])("%s must be quoted", (number) =>
  expect(() => parseResult(`{"a\\\\": [1, ${number}]}`)).toThrow(`Quote it: "${number}"`),
);
