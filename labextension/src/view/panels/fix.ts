/** A fix: the buttons that apply it, what came of that, and its diff. */

import { button, fill, h, prose } from '../dom';
import { type Host, reasonOf } from '../host';
import type { Fix, Report } from '../report';
import { cellTexts, copyable } from './copy';
import { diffView } from './diff';

const NO_KERNEL = 'Run this cell again to use the button.';
const PLAIN = 'The same fusion as plain code, which needs no gridmagic and may be slower';

/** Only the first fix of a finding is `leading`, so that one button stands out. */
export function fixPanel(fix: Fix, report: Report, host: Host, leading: boolean): HTMLElement {
  const status = h('div.status', { role: 'status' });
  const buttons = h('fieldset.buttons', { disabled: !host.apply });
  const texts = h('div.stack');

  const press = async (apply: Host['apply']) => {
    buttons.disabled = true;
    fill(status, 'Working…');
    try {
      const { message, cells = [] } = await apply!(fix.id);
      fill(status, h('div.done', prose(message)));
      fill(texts, ...cellTexts(cells));
    } catch (error) {
      fill(status, h('div.fault', prose(reasonOf(error))));
    }
    buttons.disabled = false;
  };

  const first = { class: leading ? 'primary' : 'secondary' };
  if (host.applyAndRerun && !report.caution) {
    const second = { class: 'secondary', 'aria-label': `${fix.title}: edit only` };
    buttons.append(
      button(`${fix.title} and rerun`, () => press(host.applyAndRerun), first),
      button('Edit only', () => press(host.apply), second),
    );
  } else {
    buttons.append(button(fix.title, () => press(host.apply), first));
  }
  fill(status, host.apply ? fix.trial && h('span.muted', `✓ ${fix.trial}`) : NO_KERNEL);
  return h(
    'section.fix',
    { 'aria-label': `Fix: ${fix.title}` },
    h('div.action', buttons, status),
    leading && report.caution && h('p.muted', report.caution),
    diffView(fix.diff),
    texts,
    fix.plain && copyable(PLAIN, fix.plain),
  );
}
