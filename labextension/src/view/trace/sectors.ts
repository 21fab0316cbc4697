/** The memory that each of a warp's accesses touches, so that coalescing can be seen. */

import { type Child, h } from '../dom';
import { counted, num } from '../format';
import { accessRow, byPhase } from './accesses';
import { grouped, type Request, type TracedArray, type WarpDetail } from './data';

const SECTOR_BYTES = 32;

export function warpRequests({ requests, lines }: WarpDetail, arrays: TracedArray[]): Child[] {
  if (!requests.length) return [h('p.muted', 'This warp touches no array.')];
  const alike = ({ line, array, op, sectors, ideal, bank_ways }: Request) => [
    line,
    array,
    op,
    sectors,
    ideal,
    bank_ways,
  ];
  return byPhase(requests, (inPhase) =>
    grouped(inPhase, alike).map((group) => {
      const [request] = group;
      const array = arrays[request.array];
      return accessRow(
        request,
        lines,
        h('code', array.name),
        verdict(request),
        group.length > 1 && h('span.muted', `×${num(group.length)}`),
        request.sectors !== null && sectors(request, array.itemsize),
      );
    }),
  );
}

export function bankVerdict(ways: number): HTMLElement {
  return ways > 1
    ? h('span.wasteful', `${ways}-way bank conflict`)
    : h('span.muted', 'no bank conflict');
}

function verdict({ sectors, ideal, bank_ways }: Request): HTMLElement {
  if (sectors === null) return bankVerdict(bank_ways!);
  const touched = counted(sectors, 'sector');
  return sectors > ideal!
    ? h('span.wasteful', `${touched} where ${ideal} would do`)
    : h('span.muted', `${touched}, coalesced`);
}

/** A box for each sector that is fetched, filled as far as the warp uses it. */
function sectors({ offsets }: Request, itemsize: number): HTMLElement {
  const used = new Map<number, number>();
  for (const offset of new Set(offsets)) {
    if (offset === null) continue;
    const sector = Math.floor(offset / SECTOR_BYTES);
    used.set(sector, (used.get(sector) ?? 0) + itemsize);
  }
  const boxes = [...used]
    .sort(([one], [other]) => one - other)
    .map(([sector, bytes], at) => {
      const share = Math.min(bytes, SECTOR_BYTES);
      return h(at && !used.has(sector - 1) ? 'i.apart' : 'i', {
        title: `Sector ${num(sector)}: ${share} of ${SECTOR_BYTES} bytes used`,
        style: `--share:${(100 * share) / SECTOR_BYTES}%`,
      });
    });
  return h('div.sectors', { 'aria-hidden': 'true' }, ...boxes);
}
