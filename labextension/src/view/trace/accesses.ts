/** The accesses of one thread, phase by phase, and the threads that touch one element. */

import { button, type Child, h } from '../dom';
import { num } from '../format';
import { nameOf, type Position } from '../model/geometry';
import type { Launch } from '../report';
import {
  type Access,
  type ElementDetail,
  grouped,
  subscript,
  type ThreadDetail,
  type TracedArray,
} from './data';

/** A loop's accesses are listed up to this many; the map marks them all. */
const MOST_LISTED = 4;

export function threadAccesses(
  { accesses, lines }: ThreadDetail,
  arrays: TracedArray[],
  choose: (array: number, element: number) => void,
): Child[] {
  if (!accesses.length) return [h('p.muted', 'This thread touches no array.')];
  return byPhase(accesses, (inPhase) =>
    grouped(inPhase, ({ line, array, op }) => [line, array, op]).map((group) => {
      const links = group.slice(0, MOST_LISTED).map(({ array, element }) => {
        return link(subscript(arrays[array], element), () => choose(array, element));
      });
      const more = group.length - links.length;
      return accessRow(group[0], lines, ...links, more > 0 && h('span.muted', `+${num(more)}`));
    }),
  );
}

export function elementAccesses(
  { accesses, lines }: ElementDetail,
  launch: Launch,
  choose: (position: Position) => void,
): Child[] {
  if (!accesses.length) return [h('p.muted', 'No thread touches this element.')];
  return byPhase(accesses, (inPhase) =>
    grouped(inPhase, ({ line, op }) => [line, op]).map((group) => {
      const links = grouped(group, ({ block, thread }) => [block, thread]).map((repeats) => {
        const [{ block, thread }] = repeats;
        const times = repeats.length > 1 ? ` ×${repeats.length}` : '';
        return link(nameOf({ block, thread }, launch) + times, () => choose({ block, thread }));
      });
      return accessRow(group[0], lines, ...links);
    }),
  );
}

/** Head the rows of each phase with its number, unless there is no barrier to speak of. */
export function byPhase<Item extends Access>(
  items: Item[],
  rows: (items: Item[]) => Child[],
): Child[] {
  const phases = grouped(items, ({ phase }) => phase).sort(
    ([one], [other]) => one.phase - other.phase,
  );
  const headed = items.some(({ phase }) => phase > 0);
  return phases.flatMap((inPhase) => {
    return [headed && h('p.phase', phaseName(inPhase[0].phase)), ...rows(inPhase)];
  });
}

export function phaseName(phase: number): string {
  return `Phase ${phase}, ${phase ? `after barrier ${phase}` : 'before any barrier'}`;
}

export function accessRow({ op, line }: Access, lines: Record<string, string>, ...rest: Child[]) {
  return h(
    'div.access',
    h('span.muted', { title: lines[line] }, `line ${line}`),
    h('span', h(op === 'read' ? 'i.dot' : 'i.dot.solid'), op),
    h('div', ...rest),
  );
}

function link(text: string, press: () => void): HTMLElement {
  return button(text, press, { class: 'link' });
}
