/** An array argument laid over a launch's threads, one element to a thread. */

import { product } from '../format';
import type { Argument, Axis, Launch, Overlay } from '../report';
import { AXES, globalIndex, launchRank, orders, type Position } from './geometry';

type ArrayArgument = Argument & { shape: number[] };

/** Only this many leading dimensions are tried against the axes, which bounds the ways. */
const SWAPPED_DIMENSIONS = 4;

export class LaidArray {
  readonly array: ArrayArgument;
  /** How many threads along x, y and z the array takes; null along an axis that does not index it. */
  readonly extent: (number | null)[];
  /** The launch's threads along x, y and z. */
  readonly reach: bigint[];

  constructor(
    private readonly launch: Launch,
    private readonly overlay: Overlay,
  ) {
    this.array = launch.arguments[overlay.argument] as ArrayArgument;
    this.reach = launch.grid.map((blocks, axis) => product([blocks, launch.block[axis]]));
    this.extent = AXES.map((name) => {
      const own = this.dimensions.filter(({ axis }) => axis === name);
      const lengths = own.map(({ length, offset }) => Math.max(length - offset, 0));
      return lengths.length ? Math.min(...lengths) : null;
    });
  }

  /** Whether the source settles the very element that a thread touches. */
  get exact(): boolean {
    return !this.overlay.guessed && !!this.array.offsets;
  }

  /** Threads that land on an element. */
  get working(): bigint {
    return product(this.reach.map((threads, axis) => least(this.extent[axis] ?? threads, threads)));
  }

  get surplus(): bigint {
    return product(this.reach) - this.working;
  }

  /** Elements that lie past the last thread. */
  get beyond(): bigint {
    const reached = this.dimensions.map(({ axis, length, offset }) =>
      axis ? least(length, this.reach[AXES.indexOf(axis)] + BigInt(offset)) : length,
    );
    return product(this.dimensions.map(({ length }) => length)) - product(reached);
  }

  /** The first axis along which a thread is past the array's end, or -1. */
  overshoot(position: Position): number {
    const index = globalIndex(position, this.launch.block);
    return this.extent.findIndex((length, axis) => length !== null && index[axis] >= length);
  }

  /** `a[y + 1, x]`, or with a thread's global index, `a[38, 19]`. */
  subscript(index?: bigint[]): string {
    const parts = this.dimensions.map(({ axis, offset }) => {
      if (!axis) return ':';
      if (index) return index[AXES.indexOf(axis)] + BigInt(offset);
      return offset ? `${axis} ${offset < 0 ? '-' : '+'} ${Math.abs(offset)}` : axis;
    });
    return `${this.array.name}${this.overlay.axes === 'flat' ? '.flat' : ''}[${parts.join(', ')}]`;
  }

  private get dimensions(): { axis: Axis | null; length: number; offset: number }[] {
    const [{ axes }, { shape, offsets }] = [this.overlay, this.array];
    if (axes === 'flat') return [{ axis: 'x', length: Number(product(shape)), offset: 0 }];
    return shape.map((length, at) => ({ axis: axes[at], length, offset: offsets?.[at] ?? 0 }));
  }
}

/** Whether elements beyond the grid are a fault, and not left to a loop or to other launches. */
export function leavesUncovered({ findings }: Launch, name?: string): boolean {
  return findings.some(
    ({ code, array }) =>
      (code === 'uncovered' || code === 'missing-axis') && (!name || (array ?? name) === name),
  );
}

/** The ways in which an array may lie over the threads, starting with the report's own. */
export function waysOf(launch: Launch, overlay: Overlay): LaidArray[] {
  const shape = launch.arguments[overlay.argument].shape!;
  const used = Math.min(launchRank(launch), shape.length);
  const others: Overlay['axes'][] = orders(
    [...shape.keys()].slice(0, SWAPPED_DIMENSIONS),
    used,
  ).map((order) => shape.map((_, dimension) => AXES[order.indexOf(dimension)] ?? null));
  if (used === 1 && shape.length > 1) others.unshift('flat');
  const swaps = others.filter((axes) => overlay.guessed && String(axes) !== String(overlay.axes));
  return [overlay.axes, ...swaps].map((axes) => new LaidArray(launch, { ...overlay, axes }));
}

function least(one: number | bigint, other: bigint): bigint {
  return one < other ? BigInt(one) : other;
}
