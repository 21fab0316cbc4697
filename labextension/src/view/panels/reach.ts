/** A bar for each axis along which the grid stops short of the array, however little. */

import { type Child, h } from '../dom';
import { num } from '../format';
import { AXES } from '../model/geometry';
import type { LaidArray } from '../model/overlay';

/** `fill` is that of the elements beyond the grid. */
export function reachBars({ extent, reach, array }: LaidArray, fill: string): Child {
  const rows = extent.flatMap((length, axis) => {
    const threads = Number(reach[axis]);
    if (length === null || threads >= length) return [];
    const track = h(
      'div.track',
      { 'aria-hidden': 'true' },
      h('i.used', { style: `width:${(100 * threads) / length}%` }),
      h(`i.swatch.${fill}`),
    );
    const words = `${num(threads)} of ${num(length)}: ${num(length - threads)} short`;
    return [h('li', h('code', AXES[axis]), track, h('span', words))];
  });
  const label = { 'aria-label': `How far the grid reaches into ${array.name}` };
  return rows.length > 0 && h(`ul.reach.is-${fill}`, label, ...rows);
}
