/** A bar for each limit: what the launch uses against what the device allows. */

import { h, panel } from '../dom';
import { bytes, num } from '../format';
import { AXES, isFused, threadsIn } from '../model/geometry';
import type { Device, Launch } from '../report';

export function limitsPanel(launch: Launch, device: Device): HTMLElement {
  const { grid, block, resources } = launch;
  const threads = threadsIn(block);
  const maxThreads = Math.min(device.threads_per_block, resources?.max_threads ?? Infinity);
  const rows = [
    ...AXES.map((name, axis) => {
      const excess = axis && isFused(launch) ? 'moved' : 'over';
      return bar(`grid.${name}`, grid[axis], device.max_grid[axis], num, excess);
    }),
    ...AXES.map((name, axis) => bar(`block.${name}`, block[axis], device.max_block[axis])),
    bar('threads', threads, maxThreads),
    bar(
      resources?.static_shared == null ? 'dynamic shared' : 'shared memory',
      sharedBytes(launch),
      sharedLimit(launch, device),
      bytes,
    ),
    !!resources?.registers &&
      bar('registers', resources.registers * threads, device.registers_per_block),
  ];
  return panel('limits', 'Limits', `of the ${device.name}`, h('table', ...rows));
}

function sharedBytes(launch: Launch): number {
  return launch.shared_mem + (launch.resources?.static_shared ?? 0);
}

/** A kernel that was never compiled may have opted in to more, unless a finding says otherwise. */
function sharedLimit(launch: Launch, device: Device): number {
  const { resources, findings } = launch;
  if (resources?.max_dynamic_shared != null)
    return resources.max_dynamic_shared + (resources.static_shared ?? 0);
  const used = sharedBytes(launch);
  const objected = findings.some(({ code }) => code === 'shared-memory');
  const usual =
    used <= device.shared_per_block || (objected && used <= device.shared_per_block_optin);
  return usual ? device.shared_per_block : device.shared_per_block_optin;
}

function bar(
  name: string,
  used: number,
  allowed: number,
  write: (value: number) => string = num,
  excess = 'over',
) {
  const over = used > allowed;
  const share = 100 * (over ? allowed / used : used / allowed);
  const track = h(
    'div.track',
    { 'aria-hidden': 'true' },
    used > 0 && h('i.used', { style: `width:${share}%` }),
    over && h(`i.swatch.${excess}`),
  );
  const verdict = over && excess === 'moved' && 'fused: ';
  return h(
    over ? `tr.is-${excess}` : 'tr',
    h('th', { scope: 'row' }, name),
    h('td', track),
    h('td', verdict, write(used)),
    h('td.muted', `${over ? '>' : '/'} ${write(allowed)}`),
  );
}
