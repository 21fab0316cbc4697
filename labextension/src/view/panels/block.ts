/** The second level: one block's threads, coloured by warp. */

import { type Layout, type Pair, Plane, type Rect, Wrapped } from '../canvas/layout';
import type { Painter } from '../canvas/painter';
import { pair } from '../canvas/viewport';
import { fill, h, legend, panel } from '../dom';
import { counted, dims, num, rank, total, tuple } from '../format';
import { dim3, threadsIn, WARP } from '../model/geometry';
import { culpritsOf, type Scene } from '../model/scene';
import type { Dim3 } from '../report';
import { linkedLattice, toolbar } from './level';

export const WARP_COLOURS = 4;
/** With more threads than this in view they are under a pixel or two, and share one colour. */
const MOST_DRAWN = 4096;

interface Run {
  warp: number;
  rect: Rect;
}

export function blockPanel(scene: Scene): HTMLElement {
  const { launch, device, focus } = scene;
  const { block } = launch;
  const size = pair((axis) => block[axis]);
  const threads = threadsIn(block);
  const allowed = Math.min(device.threads_per_block, launch.resources?.max_threads ?? Infinity);
  const layout = size[1] > 1 ? new Plane(size) : new Wrapped(size[0], Math.min(size[0], WARP));

  const lattice = linkedLattice(scene, {
    part: 'thread',
    size: block,
    label: `Block of ${total(block, 'thread')}`,
    layout,
    cell: 30,
    margin: 34,
    paint(painter) {
      const z = focus.shown.thread[2];
      const numberAt = (cell: Pair) => {
        const [x, y] = layout.pointAt(cell);
        return x < size[0] && y < size[1] ? x + size[0] * (y + size[1] * z) : NaN;
      };
      const [left, top, right, bottom] = painter.viewport.visible;
      const few = (right - left) * (bottom - top) <= MOST_DRAWN;
      const runs = few ? warpRuns(painter, numberAt) : [];
      for (const { warp, rect } of runs) painter.fill([rect], `warp-${warp % WARP_COLOURS}`, 0);
      if (!few) painter.fill(layout.region(size), 'warp-0');
      const working = workingThreads(scene);
      painter.fill(
        layout.region(size, z < working[2] ? [working[0], working[1]] : [0, 0]),
        'surplus',
      );
      if (z >= device.max_block[2]) painter.fill(layout.region(size), 'over');
      paintExcess(painter, layout, size, allowed - size[0] * size[1] * z);
      painter.rule();
      if (few) partWarps(painter, runs, numberAt);
      painter.caption((cell) => (numberAt(cell) >= 0 ? String(numberAt(cell) % WARP) : ''));
    },
  });

  const key = h('div');
  const element = panel(
    'block',
    'Block',
    `${dims(block)} thread${threads > 1 ? 's' : ''}`,
    toolbar(focus, 'thread', block, lattice),
    lattice.canvas,
    key,
  );
  const legal = Math.min(
    allowed,
    threadsIn(dim3((axis) => Math.min(block[axis], device.max_block[axis]))),
  );
  focus.watchBlock(() => {
    const surplus = threads - threadsIn(workingThreads(scene));
    fill(
      element.querySelector('h4')!,
      `Block ${tuple(focus.shown.block.slice(0, rank(launch.grid)))}`,
    );
    fill(
      key,
      legend(
        ['warps', `${counted(Math.ceil(threads / WARP), 'warp')} of ${WARP} lanes`],
        surplus > 0 && ['surplus', `${num(surplus)} surplus`],
        culpritsOf(launch).some(([{ block }]) => String(block) === String(focus.shown.block)) && [
          'cross',
          'at fault',
        ],
        threads > legal && ['over', `${num(threads - legal)} past the limit`],
      ),
    );
  });
  return element;
}

/** How many of the shown block's threads, along each axis, land on the array. */
function workingThreads({ launch: { block }, overlay, focus }: Scene): Dim3 {
  return dim3((axis) => {
    const left = (overlay?.extent[axis] ?? Infinity) - focus.shown.block[axis] * block[axis];
    return Math.max(0, Math.min(left, block[axis]));
  });
}

/** The runs of cells in view that lie in one row and one warp. */
function warpRuns({ viewport }: Painter, numberAt: (cell: Pair) => number): Run[] {
  const [left, top, right, bottom] = viewport.visible;
  const runs: Run[] = [];
  for (let y = top; y < bottom; y++) {
    for (let x = left; x < right; x++) {
      const warp = Math.floor(numberAt([x, y]) / WARP);
      const last = runs.at(-1);
      if (x > left && last?.warp === warp) last.rect[2]++;
      else if (warp >= 0) runs.push({ warp, rect: [x, y, x + 1, y + 1] });
    }
  }
  return runs;
}

/** Mark the threads of this slice from the `room`th on. */
function paintExcess(painter: Painter, layout: Layout, size: Pair, room: number): void {
  const line = new Wrapped(BigInt(size[0]) * BigInt(size[1]), layout.size[0]);
  painter.fill(line.span(Math.max(room, 0), size[0] * size[1]), 'over');
}

/** Widen the gaps between warps and number them, so that colour is not all that tells them apart. */
function partWarps(painter: Painter, runs: Run[], numberAt: (cell: Pair) => number): void {
  const { viewport } = painter;
  const [left, top, , bottom] = viewport.visible;
  const warpAt = (x: number, y: number) => Math.floor(numberAt([x, y]) / WARP);
  const gap = viewport.scale[1] >= 9 ? 3 : 1;
  for (const { warp, rect } of runs) {
    const [start, y, end] = rect;
    if (start > left) painter.line([start, y, start, y + 1], 'paper', 3);
    let x = start;
    while (y > top && x < end && warpAt(x, y - 1) < warp) x++;
    if (x > start) painter.line([start, y, x, y], 'paper', gap);
  }
  const [, frameTop, frameRight, frameBottom] = viewport.bounds;
  let free = frameTop;
  for (let y = top; y < bottom; y++) {
    const [, middle] = viewport.toPixel([0, y + 0.5]);
    const starts = y === top || warpAt(left, y) > warpAt(left, y - 1);
    if (!starts || middle < free || middle > frameBottom || !(warpAt(left, y) < 1000)) continue;
    painter.text(`w${warpAt(left, y)}`, [frameRight + 6, middle], 'left');
    free = middle + 8.5;
  }
}
