/** A report as a list of launches, in which the one that most needs attention is open. */

import { button, h } from './dom';
import { counted, num } from './format';
import type { Host } from './host';
import { inspector } from './inspector';
import { columnWidths, line } from './line';
import { cellTexts } from './panels/copy';
import { remarkCard } from './panels/findings';
import type { Launch, Report } from './report';

/** A long report starts with this many lines, and as many again that need attention. */
const FIRST_LINES = 10;
const NO_LAUNCHES = "no launches. CuPy's built-in and elementwise kernels are not checked.";
const KEPT = 'These fixes are in effect but not in the cells. Paste them in to keep them.';

/** `opened` records the lines that the user opens and closes, and outlives this drawing. */
export function launchList(report: Report, host: Host, opened: Map<number, boolean>): HTMLElement {
  const { launches, remarks, kept = [] } = report;
  const asides = h(
    'div.stack.asides',
    ...remarks.map(remarkCard),
    kept.length > 0 && h('section', { 'aria-label': 'Fixes to keep' }, KEPT, ...cellTexts(kept)),
  );
  if (!launches.length) return h('div', title(h('span', NO_LAUNCHES)), asides);

  const all = [...launches.keys()];
  const urgencies = launches.map(urgency);
  const urgent = all.filter((at) => urgencies[at]).sort((a, b) => urgencies[b] - urgencies[a]);
  const first = all.filter((at) => at < FIRST_LINES || urgent.slice(0, FIRST_LINES).includes(at));
  const lines: HTMLElement[] = [];
  const lineAt = (at: number) => {
    lines[at] ??= line(launches[at], {
      inspect: () => inspector(report, at, host),
      open: opened.get(at) ?? at === urgent[0],
      toggled: (open) => opened.set(at, open),
    });
    return lines[at];
  };

  const list = h('ol.launches', { style: columnWidths(launches) }, ...first.map(lineAt));
  const showAll = () => {
    const added = all.find((at) => !lines[at])!;
    const height = Math.max(list.offsetHeight, 0.6 * innerHeight);
    list.replaceChildren(...all.map(lineAt));
    // The list keeps its room and scrolls within it, so that the page does not move.
    list.style.maxHeight = `${height}px`;
    list.classList.add('long');
    more.remove();
    lines[added].querySelector('button')!.focus();
  };
  const more = button(`Show all ${num(all.length)} entries`, showAll, { class: 'more' });
  return h('div.card', title(...summary(report)), asides, list, first.length < all.length && more);
}

function title(...parts: HTMLElement[]): HTMLElement {
  return h('p.title', h('b', 'gridcheck'), ...parts);
}

function summary({ launches, device }: Report): HTMLElement[] {
  const count = launches.reduce((sum, launch) => sum + launch.count, 0);
  const limits = `limits of ${device!.present ? 'this' : 'the'} ${device!.name}`;
  const findings = launches.flatMap((launch) => launch.findings);
  const tallies = ['error', 'warning'].flatMap((severity) => {
    const { length } = findings.filter((found) => found.severity === severity);
    return length ? [h(`strong.flag.${severity}`, counted(length, severity))] : [];
  });
  return [h('span', `${num(count)} launch${count === 1 ? '' : 'es'}, ${limits}`), ...tallies];
}

/** 0 for a launch that needs no attention. */
function urgency({ findings, outcome, rewrite }: Launch): number {
  const has = (severity: string) => findings.some((found) => found.severity === severity);
  return outcome === 'refused' || has('error') ? 2 : Number(has('warning') || !!rewrite);
}
