/** Numbers and shapes as text, written as the findings' messages write them. */

import type { Culprit, Finding, Launch } from './report';

type Count = number | bigint;

export function num(value: Count): string {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) {
    return Number.isFinite(value) ? value.toExponential(1).replace('+', '') : '∞';
  }
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `6.7M`, for a figure that must stay short. */
export function abbreviated(value: Count): string {
  const thousands = Math.floor((String(value).length - 1) / 3);
  const suffix = ' kMGTP'[thousands];
  if (!suffix) return Number(value).toExponential(0).replace('+', '');
  const scaled = Number(value) / 1000 ** thousands;
  return scaled.toFixed(scaled < 10 ? 1 : 0) + suffix.trim();
}

/** `1 block`, `1,024 blocks`. */
export function counted(value: Count, noun: string): string {
  return `${num(value)} ${noun}${Number(value) === 1 ? '' : 's'}`;
}

/** `64 × 32`, with no trailing ones. */
export function dims(sizes: number[]): string {
  return trimmed(sizes).map(num).join(' × ');
}

/** `64 × 32 = 2,048 blocks`, or just `64 blocks`. */
export function total(sizes: number[], noun: string): string {
  return (rank(sizes) > 1 ? `${dims(sizes)} = ` : '') + counted(product(sizes), noun);
}

/** An index as Python writes it: `7` or `(7, 2)`. */
export function tuple(index: Count[]): string {
  return index.length === 1 ? String(index[0]) : `(${index.join(', ')})`;
}

export function bytes(size: number): string {
  return size >= 1024 && size % 1024 === 0 ? `${num(size / 1024)} KiB` : `${num(size)} B`;
}

export function percent(fraction: number): string {
  const rounded = Math.round(fraction * 100);
  if (rounded === 0 && fraction > 0) return '<1%';
  return rounded === 100 && fraction < 1 ? '>99%' : `${rounded}%`;
}

export function place({ file, line, cell }: Launch['site']): string {
  return `${cell ? `In[${cell}]` : file.split(/[\\/]/).pop()}:${line}`;
}

export function trimmed(sizes: number[]): number[] {
  return sizes.slice(0, rank(sizes));
}

/** How many dimensions are left once trailing ones are dropped. */
export function rank(sizes: number[]): number {
  let kept = sizes.length;
  while (kept > 1 && sizes[kept - 1] === 1) kept--;
  return kept;
}

/** Exact, since a grid can hold 2^63 blocks. */
export function product(sizes: Count[]): bigint {
  return sizes.reduce<bigint>((result, size) => result * BigInt(size), 1n);
}

/** The element that a finding's thread touched, as in `a[3, :]`; or nothing. */
export function touched({ array }: Finding, { index }: Culprit): string {
  return array && index.length ? `${array}[${index.map((at) => at ?? ':').join(', ')}]` : '';
}
