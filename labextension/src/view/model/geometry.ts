/** The arithmetic of grids, blocks and warps. */

import { product, rank, tuple } from '../format';
import type { Axis, Device, Dim3, Launch } from '../report';

export const AXES: Axis[] = ['x', 'y', 'z'];
export const WARP = 32;

/** One thread of a launch. */
export interface Position {
  block: Dim3;
  thread: Dim3;
}

/** Past this size along an axis, a double cannot hold a pan position to within a pixel. */
const LONGEST_AXIS = 2 ** 40;

export function dim3(value: (axis: number) => number): Dim3 {
  return [value(0), value(1), value(2)];
}

export function drawable(size: number): boolean {
  return size >= 1 && size <= LONGEST_AXIS;
}

/** How many of x, y and z a launch uses. */
export function launchRank({ grid, block }: Launch): number {
  return Math.max(rank(grid), rank(block));
}

export function nameOf({ block, thread }: Position, launch: Launch): string {
  const within = tuple(thread.slice(0, rank(launch.block)));
  return `thread ${within} of block ${tuple(block.slice(0, rank(launch.grid)))}`;
}

export function contains(size: Dim3, index: Dim3): boolean {
  return index.every((value, axis) => value >= 0 && value < size[axis]);
}

/** Number a block or thread with x fastest, as warps and the fused grid do. */
export function flatten([x, y, z]: Dim3, [width, height]: Dim3): bigint {
  return BigInt(x) + BigInt(width) * (BigInt(y) + BigInt(height) * BigInt(z));
}

export function unflatten(index: bigint, size: Dim3): Dim3 {
  return dim3((axis) => Number((index / product(size.slice(0, axis))) % BigInt(size[axis])));
}

export function globalIndex({ block, thread }: Position, blockDim: Dim3): bigint[] {
  return block.map((index, axis) => BigInt(index) * BigInt(blockDim[axis]) + BigInt(thread[axis]));
}

export function warpAndLane(thread: Dim3, blockDim: Dim3): [warp: bigint, lane: number] {
  const number = flatten(thread, blockDim);
  return [number / BigInt(WARP), Number(number % BigInt(WARP))];
}

export function threadsIn([x, y, z]: Dim3): number {
  return x * y * z;
}

/** Whether the grid is too long in y or z, and fusing it into x would make it legal. */
export function needsFusing({ grid }: Launch, { max_grid }: Device): boolean {
  return grid[0] <= max_grid[0] && (grid[1] > max_grid[1] || grid[2] > max_grid[2]);
}

/** Whether the launch's grid goes through a fusing launcher, in a dry run too. */
export function isFused({ outcome, findings }: Launch): boolean {
  if (outcome === 'fused') return true;
  // A grid-limit note is what is left of the error once the grid is fused.
  if (findings.some(({ code, severity }) => code === 'grid-limit' && severity === 'note'))
    return true;
  return outcome === 'checked' && findings.every(({ severity }) => severity !== 'error');
}

/** Every ordered choice of `count` items. */
export function orders<Item>(items: Item[], count = items.length): Item[][] {
  if (!count) return [[]];
  return items.flatMap((item, at) =>
    orders(items.toSpliced(at, 1), count - 1).map((rest) => [item, ...rest]),
  );
}
