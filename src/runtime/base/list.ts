/** An item holds its own links, so joining and leaving a list allocate nothing. */
export interface Linked<T extends Linked<T>> {
  list: List<T> | undefined;
  previous: T | undefined;
  next: T | undefined;
}

/** First in, first out, with removal from anywhere. An item is in one list at a time. */
export class List<T extends Linked<T>> {
  first: T | undefined = undefined;
  last: T | undefined = undefined;
  size = 0;

  push(item: T): void {
    this.insertAfter(item, this.last);
  }

  /** @param previous In this list, or `undefined` for the front. */
  insertAfter(item: T, previous: T | undefined): void {
    const next = previous === undefined ? this.first : previous.next;
    item.list = this;
    item.previous = previous;
    item.next = next;
    if (previous === undefined) this.first = item;
    else previous.next = item;
    if (next === undefined) this.last = item;
    else next.previous = item;
    this.size++;
  }

  remove(item: T): void {
    const { previous, next } = item;
    if (previous === undefined) this.first = next;
    else previous.next = next;
    if (next === undefined) this.last = previous;
    else next.previous = previous;
    item.list = item.previous = item.next = undefined;
    this.size--;
  }

  shift(): T | undefined {
    const item = this.first;
    if (item !== undefined) this.remove(item);
    return item;
  }

  /** A copy, so that the list may change during a loop over it. */
  toArray(): T[] {
    const items: T[] = [];
    for (let item = this.first; item !== undefined; item = item.next) items.push(item);
    return items;
  }
}

/** A value that has no links of its own, for a `List`. */
export interface Entry<T> extends Linked<Entry<T>> {
  readonly value: T;
}

export function entryOf<T>(value: T): Entry<T> {
  return { value, list: undefined, previous: undefined, next: undefined };
}
