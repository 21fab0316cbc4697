/** The same blocks numbered along x, as the fused launch runs them. */

import { Wrapped } from '../canvas/layout';
import { fill, h, legend, panel } from '../dom';
import { counted, num, product } from '../format';
import { flatten, unflatten } from '../model/geometry';
import type { Scene } from '../model/scene';
import { linkedLattice } from './level';

export function fusedPanel(scene: Scene): HTMLElement {
  const { launch, device, focus } = scene;
  const { grid } = launch;
  const [maxX, maxY, maxZ] = device.max_grid;
  const blocks = product(grid);
  const layout = new Wrapped(blocks);

  const lattice = linkedLattice(scene, {
    part: 'block',
    size: grid,
    label: `Fused grid of ${counted(blocks, 'block')}`,
    layout,
    cell: 44,
    cellOf: (index) => layout.locate(flatten(index, grid)),
    indexAt(cell) {
      const index = layout.indexAt(cell);
      return index >= 0 && index < blocks ? unflatten(index, grid) : null;
    },
    paint(painter) {
      const z = focus.shown.block[2];
      painter.fill(layout.span(0n, blocks), 'work');
      painter.fill(layout.span(flatten([0, maxY, z], grid), flatten([0, 0, z + 1], grid)), 'moved');
      painter.fill(layout.span(flatten([0, 0, maxZ], grid), blocks), 'moved');
      painter.rule();
      painter.caption((cell) =>
        layout.indexAt(cell) < blocks ? String(layout.indexAt(cell)) : '',
      );
    },
  });

  const sum = h('code.sum');
  focus.watchBlock(() => {
    const { block } = focus.shown;
    const [x, y, z] = block.map(num);
    const rows = grid[2] > 1 ? `(${y} + ${num(grid[1])} × ${z})` : y;
    fill(sum, `${x} + ${num(grid[0])} × ${rows} = `, h('b', num(flatten(block, grid))));
  });
  const where = grid[1] > maxY && grid[2] > 1 ? ' (for y, those of this slice)' : '';
  return panel(
    'fused',
    'Fused into x',
    `${counted(blocks, 'block')}, ${blocks > maxX ? 'in several launches' : 'within the limit'}`,
    h('div.toolbar', sum, lattice.zoomButtons),
    lattice.canvas,
    legend(['moved', `the blocks that were past the limit${where}`]),
  );
}
