/**
 * Makes `instanceof` know the instances of another installed copy of this class, as in a monorepo
 * whose contracts package has its own. A subclass keeps the usual test.
 */
export function brand(type: { readonly prototype: Error }, name: string): void {
  const mark = Symbol.for(`rpcgen.${name}`);
  function hasInstance(this: { prototype: object }, value: object): boolean {
    if (Object(value) !== value) return false;
    return this === type
      ? mark in value
      : Object.prototype.isPrototypeOf.call(this.prototype, value);
  }
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, { value: hasInstance });
}
