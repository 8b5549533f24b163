import { check, scenario } from "rmc";
import { expect, test } from "vitest";
import { testRunner } from "../../examples/runner/driver.ts";
import { emptyDisk, Runner } from "../../examples/runner/runner.ts";
import "rmc/vitest";

/** It logs an answer between its check of `parked` and clearing that, so a second answer can pass the check too. */
class LoggingRunner extends Runner {
  constructor(steps, disk, log = async () => {}) {
    super(steps, disk);
    this.log = log;
  }

  async resume(answer) {
    if (!this.disk.parked) return;
    await this.log(answer);
    this.disk.parked = false;
    this.disk.branches.push(answer);
    await this.runStep();
  }
}

class Outside {
  payments = 0;

  receive() {
    return "yes";
  }
  log() {}
  pay() {
    this.payments++;
  }
}

/** One server with one parked run, to which the same answer comes twice, at any two moments. */
function answeredTwice(Implementation) {
  async function run({ outside }) {
    const steps = [{ gated: true, effect: () => outside.pay() }, { effect: async () => {} }];
    const runner = new Implementation(steps, emptyDisk(), (answer) => outside.log(answer));
    await runner.advance();
    const serve = async () => runner.resume(await outside.receive());
    await Promise.all([serve(), serve()]);
  }
  return scenario({ services: { outside: () => new Outside() }, processes: { server: { run } } })
    .invariant("pays at most once", (s) => s.outside.payments <= 1)
    .eventually("pays", (s) => s.outside.payments > 0);
}

test("checkImplementation, which makes one call at a time, passes a runner that lets two answers in", async () => {
  expect(await testRunner(LoggingRunner)).toHold();
});

test("a scenario finds that it pays twice", async () => {
  // The start, and for each answer its arrival, its log and its payment.
  expect(await check(answeredTwice(LoggingRunner))).toViolate("pays at most once", { steps: 1 + 2 * 3 });
});

test("the original runner holds in the same scenario", async () => {
  expect(await check(answeredTwice(Runner))).toHold();
});
