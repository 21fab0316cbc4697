/** The first level: the grid of blocks, under the chosen array and cut by the device's limits. */

import { type Layout, type Pair, Plane, type Rect, Wrapped } from '../canvas/layout';
import { FAULT_PIXELS, type Painter } from '../canvas/painter';
import { pair } from '../canvas/viewport';
import { legend, panel } from '../dom';
import { counted, num, product, total } from '../format';
import { AXES, isFused } from '../model/geometry';
import { leavesUncovered } from '../model/overlay';
import type { Scene } from '../model/scene';
import { linkedLattice, toolbar } from './level';
import { reachBars } from './reach';

/** An array is drawn up to this many times the grid's length, so the grid stays in sight. */
const FURTHEST = 3;
/** However short the grid, there is room for this many blocks. */
const ALWAYS_DRAWN = 12;

export function gridPanel(scene: Scene): HTMLElement {
  const { launch, device, overlay, focus } = scene;
  const grid = pair((axis) => launch.grid[axis]);
  const needed = pair((axis) => (overlay?.extent[axis] ?? Infinity) / launch.block[axis]);
  const array = pair((axis) => {
    return needed[axis] === Infinity
      ? grid[axis]
      : Math.min(needed[axis], Math.max(FURTHEST * grid[axis], ALWAYS_DRAWN));
  });
  const size = pair((axis) => Math.max(grid[axis], Math.ceil(array[axis])));
  const layout = size[1] > 1 ? new Plane(size) : new Wrapped(size[0]);
  const beyond = leavesUncovered(launch) ? 'missed' : 'beyond';
  const excess = isFused(launch) ? 'moved' : 'over';

  const lattice = linkedLattice(scene, {
    part: 'block',
    size: launch.grid,
    label: `Grid of ${total(launch.grid, 'block')}`,
    layout,
    cell: 60,
    paint(painter) {
      const z = focus.shown.block[2];
      const inArray = z * launch.block[2] < (overlay?.extent[2] ?? Infinity);
      const covered: Pair = inArray ? array : [0, 0];
      painter.fill(layout.region(grid), 'work');
      painter.fill(layout.region(grid, covered), 'surplus');
      const legal = pair((axis) => (z < device.max_grid[2] ? device.max_grid[axis] : 0));
      painter.fill(layout.region(grid, legal), excess);
      // What is missed goes over the rules, which would hide a sliver of it.
      if (beyond === 'beyond') painter.fill(layout.region(covered, grid), beyond);
      painter.rule();
      if (beyond === 'missed') painter.fill(layout.region(covered, grid), beyond, FAULT_PIXELS);
      painter.caption((cell) => {
        const [x, y] = layout.pointAt(cell);
        if (x >= grid[0] || y >= grid[1]) return '';
        return size[1] > 1 ? `${x},${y}` : String(x);
      });
      markLimits(painter, layout, scene, z, `${excess}-mark`);
    },
  });

  const legalBlocks = product(
    launch.grid.map((length, axis) => Math.min(length, device.max_grid[axis])),
  );
  const pastLimit = product(launch.grid) - legalBlocks;
  const cropped = needed.some((length, axis) => length > array[axis] && length < Infinity);
  return panel(
    'grid',
    'Grid',
    total(launch.grid, 'block'),
    toolbar(focus, 'block', launch.grid, lattice),
    lattice.canvas,
    legend(
      overlay && ['work', `${counted(overlay.working, 'thread')} on ${overlay.array.name}`],
      !!overlay?.surplus && ['surplus', counted(overlay.surplus, 'surplus thread')],
      !!overlay?.beyond && [
        beyond,
        `${counted(overlay.beyond, 'element')} beyond the grid${cropped ? ', not all drawn' : ''}`,
      ],
      !!pastLimit && [excess, `${counted(pastLimit, 'block')} past the limit`],
    ),
    overlay && (overlay.exact || beyond === 'missed') && reachBars(overlay, beyond),
  );
}

function markLimits(painter: Painter, layout: Layout, scene: Scene, z: number, colour: string) {
  const [{ grid }, { max_grid }] = [scene.launch, scene.device];
  const [width, height] = layout.size;
  const cut = (axis: number, line: Rect) => {
    painter.cut(line, `${AXES[axis]} limit ${num(max_grid[axis])}`, colour);
  };
  if (z >= max_grid[2]) return cut(2, [0, 0, width, 0]);
  if (grid[0] > max_grid[0]) {
    const [x, y] = layout.cellOf([max_grid[0], 0]);
    if (layout instanceof Wrapped) painter.line([0, y + 1, x, y + 1], colour, 2);
    cut(0, layout instanceof Wrapped ? [x, y, width, y] : [x, 0, x, height]);
  }
  if (grid[1] > max_grid[1]) cut(1, [0, max_grid[1], width, max_grid[1]]);
}
