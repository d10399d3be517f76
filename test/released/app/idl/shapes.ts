import type { Float, Int, Long } from "rpcgen";

export interface Atoms {
  text: string;
  flag: boolean;
  double: number;
  int: Int;
  long: Long;
  float: Float;
  big: bigint;
  at: Date;
  bytes: Uint8Array;
  buffer: Buffer;
  branded: string & { readonly brand: "id" };
  pattern: `user-${string}`;
}

/** @default Low */
export enum Level {
  Low,
  High = 5,
}
export enum Colour {
  Red = "red",
  Green = "dark green",
}

export interface Choices {
  status: "open" | "in-transit" | "done";
  level: Level;
  colour: Colour;
  code: 200 | 404;
  yes: true;
}

export interface Absences {
  optional?: string;
  nullable: Int | null;
  both?: Date | null;
  /** @default 3 */
  retries: Int;
}

export interface Collections {
  list: readonly string[];
  grid: number[][];
  set: Set<Int>;
  record: Record<string, bigint>;
  byName: Map<string, boolean>;
  byNumber: Map<Int, string>;
  pair: [string, Int];
  short: [string, boolean?];
  rest: [Int, ...string[]];
  open: { known: string; [key: string]: string };
}

export type Shape = { kind: "circle"; radius: number } | { kind: "polygon"; sides: Int[] };

export interface Unions {
  shape: Shape;
  pet: { lives: Int } | { tricks: string[] };
  mixed: string | number | boolean | Date | Uint8Array | null;
  lists: string[] | number[];
}

export interface Tree {
  label: string;
  children: Tree[];
}
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

interface Page<T> {
  items: T[];
  next?: string;
}

/** @namespace com.acme */
export interface Derived extends Absences {
  page: Page<Shape>;
  picked: Partial<Pick<Atoms, "text" | "at">>;
  joined: { left: Int } & { right: string };
  /**
   * @name renamed
   * @alias former
   */
  field: string;
  "odd-key": boolean;
  anything: unknown;
}

export interface Everything {
  atoms: Atoms;
  choices: Choices;
  collections: Collections;
  unions: Unions;
  tree: Tree;
  json: Json;
  derived: Derived;
}
