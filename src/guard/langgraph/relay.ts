/**
 * An iterator over what `produce` emits, and then its error if it fails. The first `next` starts it, and it runs to
 * its end whether or not anyone reads on. After an abort, LangChain drops a generator without closing it, so a
 * `finally` around a `yield` would never release the claim.
 */
export function relay<T>(produce: (emit: (item: T) => void) => Promise<void>): AsyncIterableIterator<T> {
  const items: T[] = [];
  const readers: (() => void)[] = [];
  let producing: Promise<void> | undefined;
  let hasEnded = false;

  const wake = (): void => {
    for (const reader of readers.splice(0)) reader();
  };
  const emit = (item: T): void => {
    items.push(item);
    wake();
  };
  const end = (): void => {
    hasEnded = true;
    wake();
  };

  return {
    async next() {
      if (!producing) {
        producing = produce(emit);
        producing.then(end, end);
      }
      while (items.length === 0 && !hasEnded) await new Promise<void>((woken) => readers.push(woken));
      if (items.length > 0) return { done: false, value: items.shift() as T };
      await producing;
      return { done: true, value: undefined };
    },
    async return(value: unknown) {
      await producing?.catch(() => {});
      return { done: true, value };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
