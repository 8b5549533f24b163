/**
 * Remembers the most recently used results of generating code. A property test builds thousands of models with the
 * same few schemas, and this lets them share compiled code. The bound keeps it from leaking.
 */
export function recentCache<T>(limit: number): (key: string, make: () => T) => T {
  const entries = new Map<string, T>();
  return (key, make) => {
    const value = entries.get(key) ?? make();
    entries.delete(key);
    entries.set(key, value);
    if (entries.size > limit) entries.delete(entries.keys().next().value as string);
    return value;
  };
}
