/** One launch, opened: what is wrong, what to press, and how it lies over the data. */

import { type Child, fill, h } from './dom';
import type { Host } from './host';
import { Focus } from './model/focus';
import { drawable, needsFusing, type Position, threadsIn } from './model/geometry';
import type { LaidArray } from './model/overlay';
import { firstPosition, wasLaunched } from './model/scene';
import { arrayPicker } from './panels/arrays';
import { blockPanel } from './panels/block';
import { checkedList } from './panels/checked';
import { dimensionsPanel } from './panels/dimensions';
import { bySeverity, findingCard, type Reveal, remarkCard } from './panels/findings';
import { fixPanel } from './panels/fix';
import { fusedPanel } from './panels/fused';
import { gridPanel } from './panels/grid';
import { limitsPanel } from './panels/limits';
import { occupancyPanel } from './panels/occupancy';
import { threadPanel } from './panels/thread';
import type { Device, Fix, Launch, Report } from './report';
import { TracePanel } from './trace/panel';

/** The fused layout is about square, so this many blocks keep both its sides drawable. */
const MOST_FUSED_BLOCKS = 2 ** 76;
const SUMMARY = 'This entry also counts other grids and blocks from the same line.';

export function inspector(report: Report, position: number, host: Host): HTMLElement {
  const launch = report.launches[position];
  const wellFormed = [...launch.grid, ...launch.block].every(drawable);
  const drawn = wellFormed ? pictures(report, position, host) : undefined;
  const remarks = [...launch.remarks, ...(launch.summary ? [SUMMARY] : [])];
  return h(
    'div.inspector',
    h(
      'div.stack.findings',
      ...said(launch, report, host, drawn?.reveal),
      ...remarks.map(remarkCard),
    ),
    checkedList(launch),
    ...(drawn ? [...drawn.elements, gauges(launch, report.device!)] : [malformed(launch)]),
  );
}

/** Each finding, with its fixes under it. A fix that cures several is drawn under the first. */
function said(launch: Launch, report: Report, host: Host, reveal?: Reveal): HTMLElement[] {
  const drawn = new Set<Fix>();
  const panels = (fixes: Fix[]) =>
    fixes
      .filter((fix) => !drawn.has(fix) && drawn.add(fix))
      .map((fix, at) => fixPanel(fix, report, host, at === 0));
  return [
    ...bySeverity(launch.findings).flatMap((finding) => [
      findingCard(finding, launch, reveal),
      ...panels(finding.fixes),
    ]),
    ...panels(launch.rewrite ? [launch.rewrite] : []),
  ];
}

function pictures(report: Report, position: number, host: Host) {
  const [launch, device] = [report.launches[position], report.device!];
  const ask = host.detail && ((query: object) => host.detail!(position, query));
  const fusible = needsFusing(launch, device) && threadsIn(launch.grid) <= MOST_FUSED_BLOCKS;
  const levels = h(fusible ? 'div.levels.with-fused' : 'div.levels');
  let kept: Position | undefined;
  let focus: Focus;
  let memory: TracePanel | null;

  const picker = arrayPicker(launch, (overlay: LaidArray | null) => {
    const first = kept ?? firstPosition(launch, device, overlay);
    focus = new Focus(first);
    focus.watchChoice(() => {
      if (focus.chosen !== first) kept = focus.chosen;
    });
    const scene = { launch, device, overlay, focus };
    memory = launch.trace && new TracePanel(scene, launch.trace, ask);
    fill(
      levels,
      gridPanel(scene),
      fusible && fusedPanel(scene),
      blockPanel(scene),
      threadPanel(scene),
      memory?.element,
    );
  });
  const reveal: Reveal = ({ array }, culprit) => {
    picker.pick(array);
    if (culprit && wasLaunched(culprit, launch))
      focus.choose({ block: culprit.block, thread: culprit.thread });
    const map = culprit && memory?.chooseIndex(array, culprit.index);
    (map ?? levels.firstElementChild)!.scrollIntoView({ block: 'nearest' });
  };
  // The explorer's own controls choose its one array's shape and axes.
  const elements: Child[] = [!report.explorer && picker.element, levels];
  return { elements, reveal };
}

function malformed({ grid, block }: Launch): HTMLElement {
  return h(
    'div.halves',
    !grid.every(drawable) && dimensionsPanel('Grid', grid),
    !block.every(drawable) && dimensionsPanel('Block', block),
  );
}

function gauges(launch: Launch, device: Device): HTMLElement {
  const legal =
    threadsIn(launch.block) <= device.threads_per_block && launch.block[2] <= device.max_block[2];
  return h('div.halves', limitsPanel(launch, device), legal && occupancyPanel(launch, device));
}
