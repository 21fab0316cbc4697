/** What is wrong with a launch, in words. */

import { button, h, prose } from '../dom';
import { touched } from '../format';
import { nameOf } from '../model/geometry';
import { wasLaunched } from '../model/scene';
import type { Culprit, Finding, Launch, Severity } from '../report';

const SEVERITIES: Severity[] = ['error', 'warning', 'note'];

/** Go to what a finding is about: its array, and one of its threads if it has any. */
export type Reveal = (finding: Finding, culprit?: Culprit) => void;

export function findingCard(finding: Finding, launch: Launch, reveal?: Reveal): HTMLElement {
  const { severity, code, message, array, culprits } = finding;
  const body = h('div.words', prose(message));
  const card = h(`div.finding.${severity}`, h('b', severity), body, h('code', code));
  if (!reveal || !(array || culprits.length)) return card;

  const link = (culprit: Culprit) => {
    const thread = wasLaunched(culprit, launch) && nameOf(culprit, launch);
    const words = [thread, touched(finding, culprit)].filter(Boolean).join(' at ');
    return button(words, () => reveal(finding, culprit), { class: 'link' });
  };
  if (culprits.length) body.append(h('div.culprits', 'Show', ...culprits.map(link)));
  card.classList.add('revealing');
  card.addEventListener('click', ({ target }) => {
    const selecting = getSelection()?.toString();
    if (!selecting && !(target instanceof HTMLButtonElement)) reveal(finding, culprits[0]);
  });
  return card;
}

export function remarkCard(remark: string): HTMLElement {
  return h('div.finding.remark', h('div.words', prose(remark)));
}

export function bySeverity(findings: Finding[]): Finding[] {
  return SEVERITIES.flatMap((severity) => findings.filter((found) => found.severity === severity));
}
