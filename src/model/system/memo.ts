const MOST = { entries: 2 ** 14, units: 2 ** 22 };

/** Remembers something of each text, and forgets it all when the texts grow too many or too long. */
export class TextMemo<K, V> {
  private entries = new Map<K, V>();
  private units = 0;

  get(key: K): V | undefined {
    return this.entries.get(key);
  }

  set(key: K, value: V, text: string): V {
    if (this.entries.size === MOST.entries || this.units > MOST.units) [this.entries, this.units] = [new Map(), 0];
    this.entries.set(key, value);
    this.units += text.length;
    return value;
  }
}
