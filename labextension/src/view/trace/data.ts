/** The JSON of `Trace.summary()` and `Trace.detail()`. An element is its number in C order. */

import type { Pair } from '../canvas/layout';
import type { Dim3 } from '../report';

export type Operation = 'read' | 'write' | 'atomic';
export type Space = 'global' | 'shared';

export interface Trace {
  threads: number;
  /** False if an error stopped the launch part-way. */
  complete: boolean;
  arrays: TracedArray[];
  per_thread: Record<Space, Record<'reads' | 'writes', { mean: number; max: number }>>;
  /** The first line that computes in float64, if all the arrays of floats are float32. */
  float64?: { line: number; source: string } | null;
  /** One thread and its warp, so that a saved notebook has something to show. */
  sample: { thread: ThreadDetail; warp: WarpDetail } | null;
}

export interface TracedArray {
  name: string;
  space: Space;
  dtype: string;
  shape: number[];
  itemsize: number;
  elements: Record<'read' | 'written' | 'conflict' | 'untouched', number>;
  map: ArrayMap;
}

/** Part of an array, seen as a matrix whose columns are its last dimension. Pairs are row first. */
export interface ArrayMap {
  origin: Pair;
  extent: Pair;
  /** How many elements each cell sums up. */
  cell: Pair;
  rows: number;
  cols: number;
  /** One hexadecimal digit a cell: the union of its elements' `STATE`s. */
  states: string;
}

export const STATE = { read: 1, written: 2, conflict: 4, untouched: 8 };

export interface Access {
  /** How many barriers the thread has passed. */
  phase: number;
  op: Operation;
  line: number;
}

interface Detail {
  truncated: boolean;
  /** The kernel's source, by line number. */
  lines: Record<string, string>;
}

export interface ThreadDetail extends Detail {
  block: Dim3;
  thread: Dim3;
  counts: Record<Space, Record<'reads' | 'writes', number>>;
  accesses: (Access & { array: number; element: number })[];
}

export interface WarpDetail extends Detail {
  warp: number;
  requests: Request[];
}

/** One access, as the lanes of a warp make it together. */
export interface Request extends Access {
  array: number;
  /** For each lane, unless it takes no part. */
  elements: (number | null)[];
  offsets: (number | null)[];
  sectors: number | null;
  ideal: number | null;
  bank_ways: number | null;
}

export interface ElementDetail extends Detail {
  accesses: (Access & { block: Dim3; thread: Dim3 })[];
  total: number;
}

/** What a block does to shared memory between two barriers. */
export interface PhaseDetail extends Detail {
  phase: number;
  phases: number;
  statements: Statement[];
}

/** The accesses that one place in the kernel makes: `threads[i]` touches `elements[i]`. */
export interface Statement extends Access {
  array: number;
  threads: number[];
  elements: number[];
  /** The worst bank conflict, the warp that has it, and its words in each bank. */
  bank_ways: number;
  warp: number;
  banks: number[];
}

export function indexOf({ shape }: TracedArray, element: number): number[] {
  let rest = element;
  const index = shape.toReversed().map((length) => {
    const position = rest % length;
    rest = Math.floor(rest / length);
    return position;
  });
  return index.reverse();
}

/** The element with this index, or with this flat index; null if there is none. */
export function elementAt({ shape }: TracedArray, index: (number | null)[]): number | null {
  const sizes = index.length === 1 ? [shape.reduce((all, length) => all * length, 1)] : shape;
  const inside = (length: number, at: number) => (index[at] ?? -1) >= 0 && index[at]! < length;
  return sizes.every(inside)
    ? sizes.reduce((sum, length, at) => sum * length + index[at]!, 0)
    : null;
}

/** An element as Python would subscript it. */
export function subscript(array: TracedArray, element: number): string {
  return `${array.name}[${indexOf(array, element).join(', ')}]`;
}

/** Split items into groups with the same key, in order of first occurrence. */
export function grouped<Item>(items: Item[], key: (item: Item) => unknown): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const name = JSON.stringify(key(item));
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return [...groups.values()];
}
