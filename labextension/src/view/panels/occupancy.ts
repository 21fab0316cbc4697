/** How well a launch fills the GPU: warp slots, lanes of the last warp, and waves. */

import { type Child, h, panel, strip } from '../dom';
import { abbreviated, counted, num, percent, product } from '../format';
import { threadsIn, WARP } from '../model/geometry';
import type { Device, Launch, Occupancy } from '../report';

/** More waves than this are drawn as this many, the last one true to its share. */
const MOST_WAVES = 24;

export function occupancyPanel(launch: Launch, device: Device): HTMLElement {
  const found = launch.occupancy;
  if (!found)
    return panel('occupancy', 'Occupancy', 'run the cell again for all of it', lanes(launch));
  const known = launch.resources?.registers
    ? 'threads, shared memory and registers'
    : 'threads and shared memory alone';
  return panel(
    'occupancy',
    'Occupancy',
    found.from_driver ? 'from the driver' : `at most, from ${known}`,
    h('div.stack', slots(found), lanes(launch), waves(launch, device, found.blocks)),
  );
}

function slots(occupancy: Occupancy): HTMLElement {
  const { blocks, warps_per_block: warpsPerBlock, warp_slots: warpSlots, allowed } = occupancy;
  const warps = blocks * warpsPerBlock;
  const least = Math.min(...allowed.map(([, count]) => count));
  const limiters = allowed.filter(([, count]) => count === least).map(([resource]) => resource);
  // The driver may know of a further limit, such as a smaller shared memory carve-out.
  const cause = blocks < least ? 'the driver' : limiters.join(' and ');
  const each = allowed.map(([resource, count]) => `${resource}: ${counted(count, 'block')}`);
  return gauge(
    [percent(warps / warpSlots), 'warp slots'],
    strip(warpSlots, (at) => (at < warps ? `warp-${Math.floor(at / warpsPerBlock) % 2}` : 'idle')),
    h(
      'span',
      { title: `By itself, each would allow:\n${each.join('\n')}` },
      `${counted(blocks, 'block')} (${warps} of ${warpSlots} warps) at once on a multiprocessor, limited by ${cause}`,
    ),
  );
}

function lanes({ block }: Launch): HTMLElement {
  const used = threadsIn(block) % WARP || WARP;
  return gauge(
    [`${used}/${WARP}`, 'lanes'],
    strip(WARP, (at) => (at < used ? 'warp-0' : 'idle')),
    `${used < WARP ? counted(WARP - used, 'idle lane') : 'No idle lanes'} in a block's last warp`,
  );
}

function waves({ grid }: Launch, { multiprocessors, name }: Device, resident: number): Child {
  if (!resident) return null;
  if (!multiprocessors)
    return h('p.muted', `Waves need a model's multiprocessor count; ${name} is an architecture.`);
  const perWave = BigInt(resident * multiprocessors);
  const count = (product(grid) - 1n) / perWave + 1n;
  const last = Number(product(grid) - (count - 1n) * perWave) / Number(perWave);
  const drawn = Math.min(Number(count), MOST_WAVES);
  const picture = strip(drawn, (at) => (at < drawn - 1 ? 'warp-0' : 'partial'));
  picture.style.setProperty('--share', `${100 * last}%`);
  const fullness =
    last === 1 ? '' : `; ${count > 1 ? 'the last is' : 'it is'} ${percent(last)} full`;
  return gauge(
    [count < 100_000 ? num(count) : abbreviated(count), count > 1 ? 'waves' : 'wave'],
    picture,
    `${counted(perWave, 'block')} a wave, over ${counted(multiprocessors, 'multiprocessor')}${fullness}`,
  );
}

function gauge([figure, unit]: string[], picture: HTMLElement, meaning: Child): HTMLElement {
  return h(
    'div.gauge',
    h('div.figure', h('b', figure), h('small.muted', unit)),
    picture,
    h('p', meaning),
  );
}
