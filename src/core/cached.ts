/** The map's value for this key, made and stored on first use. */
export function cached<Key, Value>(map: Map<Key, Value>, key: Key, create: (key: Key) => Value): Value {
  const value = map.get(key) ?? create(key);
  map.set(key, value);
  return value;
}
