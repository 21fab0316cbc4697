/** What was and was not checked of a launch, and why. */

import { type Child, h } from '../dom';
import type { Aspect, Launch } from '../report';
import { grouped } from '../trace/data';

const HEADINGS: Record<Aspect['checked'], string> = {
  yes: 'Checked',
  partly: 'Partly checked',
  no: 'Not checked',
};
const DROPPED = 'There is no memory map, as a report keeps only its first traces.';

export function checkedList({ checked, trace }: Launch): Child {
  const items = grouped(checked, (aspect) => aspect.checked).map((alike) => {
    const parts = grouped(alike, ({ note }) => note).map((same) => {
      const [topics, { note }] = [same.map(({ topic }) => topic).join(', '), same[0]];
      return note ? `${topics} (${note})` : topics;
    });
    return h('li', h('b', `${HEADINGS[alike[0].checked]}: `), parts.join('; '));
  });
  const traced = checked.some((aspect) => aspect.topic === 'races' && aspect.checked === 'yes');
  if (traced && !trace) items.push(h('li', DROPPED));
  return items.length > 0 && h('ul.aspects', { 'aria-label': 'What was checked' }, ...items);
}

/** For a launch's line, so that a green outcome claims no more than was checked. */
export function gaps({ checked, outcome }: Launch): Child {
  if (outcome === 'refused' || outcome === 'skipped') return null;
  const open = checked.filter((aspect) => aspect.checked !== 'yes');
  const how = open.every((aspect) => aspect.checked === 'no') ? 'not checked' : 'not fully checked';
  const title = open.map(({ topic, note }) => `${topic}: ${note}`).join('\n');
  const topics = open.map(({ topic }) => topic).join(', ');
  return open.length > 0 && h('span.flag', { title }, `${how}: ${topics}`);
}
