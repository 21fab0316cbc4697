/** One launch as one line, which opens into the inspector. */

import { type Child, h } from './dom';
import { counted, dims, num, place } from './format';
import { gaps } from './panels/checked';
import { bySeverity } from './panels/findings';
import type { Launch, Outcome } from './report';

const MARKS: Record<Outcome, string> = {
  ran: '✓',
  fused: '→',
  skipped: '∅',
  refused: '✕',
  checked: '○',
};

/** The text of each column, and the most characters that it is aligned to. */
const COLUMNS = {
  kernel: { most: 28, text: (launch: Launch) => launch.kernel },
  grid: { most: 32, text: (launch: Launch) => dims(launch.grid) + (launch.summary ? ', …' : '') },
  block: { most: 20, text: (launch: Launch) => dims(launch.block) },
  count: { most: 14, text: (launch: Launch) => `×${num(launch.count)}` },
};

interface Opening {
  /** Called when the line is first opened. */
  inspect(): HTMLElement;
  open: boolean;
  toggled(open: boolean): void;
}

export function line(launch: Launch, { inspect, open, toggled }: Opening): HTMLElement {
  const head = h(
    'button.line',
    { type: 'button', 'aria-expanded': 'false' },
    h('code.kernel', { title: launch.kernel }, COLUMNS.kernel.text(launch)),
    h('span.grid-size', h('small', 'grid '), COLUMNS.grid.text(launch)),
    h('span.block-size', h('small', 'block '), COLUMNS.block.text(launch)),
    h('span.count', { 'aria-label': counted(launch.count, 'time') }, COLUMNS.count.text(launch)),
    h('span.verdicts', outcomeOf(launch), flagOf(launch), gaps(launch)),
    h('span.place', place(launch.site)),
  );
  const item = h('li', head);
  let body: HTMLElement | undefined;
  const toggle = () => {
    const opening = head.ariaExpanded === 'false';
    body ??= item.appendChild(inspect());
    body.hidden = !opening;
    head.ariaExpanded = String(opening);
    toggled(opening);
  };
  head.addEventListener('click', toggle);
  if (open) toggle();
  return item;
}

/** Lines are laid out one by one, so that those out of sight cost nothing; this CSS aligns them. */
export function columnWidths(launches: Launch[]): string {
  const widths = Object.entries(COLUMNS).map(([name, { most, text }]) => {
    const widest = Math.max(...launches.map((launch) => text(launch).length));
    return `--${name}:${Math.min(widest, most)}`;
  });
  return widths.join(';');
}

function outcomeOf({ outcome, on_cpu }: Launch): HTMLElement {
  const words = outcome === 'checked' ? 'not run' : outcome + (on_cpu ? ' on the CPU' : '');
  return h(`span.outcome.${outcome}`, h('i', { 'aria-hidden': 'true' }, MARKS[outcome]), words);
}

/** The worst finding, or failing that the remarks. */
function flagOf({ findings, remarks }: Launch): Child {
  const [worst, ...others] = bySeverity(findings);
  if (worst) {
    const words = `${worst.severity}: ${worst.code}${others.length ? ` +${others.length}` : ''}`;
    return h(`span.flag.${worst.severity}`, { title: worst.message }, words);
  }
  const title = remarks.join('\n');
  return remarks.length > 0 && h('span.flag', { title }, counted(remarks.length, 'remark'));
}
