/** What was and was not checked of a launch, and why. */

import { type Child, h } from '../dom';
import type { Aspect, Launch } from '../report';

const MARKS: Record<Aspect['checked'], string> = { yes: '✓', partly: '◐', no: '○' };
const WORDS: Record<Aspect['checked'], string> = {
  yes: '',
  partly: ' partly checked',
  no: ' not checked',
};
const DROPPED = 'no memory map, as a report keeps only its first traces';

export function checkedList({ checked, trace }: Launch): Child {
  const items = checked.map(({ topic, checked, note }) => {
    const dropped = topic === 'races' && checked === 'yes' && !trace;
    const why = [note, dropped && DROPPED].filter(Boolean).join('; ');
    return h(
      `li.is-${checked}`,
      h('i', { 'aria-hidden': 'true' }, MARKS[checked]),
      ` ${topic}${WORDS[checked]}`,
      why && h('span.muted', `: ${why}`),
    );
  });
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
