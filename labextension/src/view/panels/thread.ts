/** The third level: one thread, and its global index worked out with its own numbers. */

import { type Child, fill, h, panel, strip } from '../dom';
import { num, touched, tuple } from '../format';
import { AXES, globalIndex, launchRank, threadsIn, WARP, warpAndLane } from '../model/geometry';
import { culpritsOf, type Scene } from '../model/scene';
import { WARP_COLOURS } from './block';

export function threadPanel(scene: Scene): HTMLElement {
  const { launch, focus } = scene;
  const body = h('div.stack');
  const spoken = h('div.unseen', { 'aria-live': 'polite' });
  const used = (index: number[]) => tuple(index.slice(0, launchRank(launch)));

  focus.watch(() => {
    const { block, thread } = focus.shown;
    const [warp, lane] = warpAndLane(thread, launch.block);
    const lanes = threadsIn(launch.block) - Number(warp) * WARP;
    const colour = `warp-${warp % BigInt(WARP_COLOURS)}`;
    const fact = (name: string, value: string) => h('div', h('dt', name), h('dd', value));
    fill(
      body,
      h(
        'dl.facts',
        fact('blockIdx', used(block)),
        fact('threadIdx', used(thread)),
        fact('warp', num(warp)),
        fact('lane', num(lane)),
      ),
      strip(WARP, (at) => (at === lane ? 'chosen' : at < lanes ? colour : 'idle')),
      working(scene),
      blame(scene) ?? landing(scene),
    );
  });
  // Only a choice is read out: a screen reader could not keep up with the pointer.
  focus.watchChoice(() => {
    const { block, thread } = focus.chosen;
    const index = globalIndex(focus.chosen, launch.block).slice(0, launchRank(launch));
    spoken.textContent = `Block ${used(block)}, thread ${used(thread)}, global index ${tuple(index)}`;
  });
  return panel('thread', 'Thread', 'point to look, click to keep', body, spoken);
}

function working({ launch, focus }: Scene): HTMLElement {
  const { block, thread } = focus.shown;
  const index = globalIndex(focus.shown, launch.block);
  const axes = AXES.slice(0, launchRank(launch));
  // Padded to the widest of their column, so that the sums line up.
  const [blocks, sizes, threads, results] = [block, launch.block, thread, index].map((values) => {
    const texts = axes.map((_, axis) => num(values[axis]));
    return texts.map((text) => text.padStart(Math.max(...texts.map(({ length }) => length))));
  });
  const sums = axes.map((name, axis) => {
    const sum = `${name} = ${blocks[axis]} × ${sizes[axis]} + ${threads[axis]} `;
    return h('p', h('span', sum), h('span', '= ', h('b', results[axis])));
  });
  return h('div.working', h('small', 'blockIdx × blockDim + threadIdx '), ...sums);
}

/** What a finding saw this thread do, if any did. */
function blame({ launch, focus }: Scene): Child {
  const { block, thread } = focus.shown;
  const found = culpritsOf(launch).find(
    ([culprit]) => String([culprit.block, culprit.thread]) === String([block, thread]),
  );
  if (!found) return null;
  const [culprit, finding] = found;
  const words = h(
    'span',
    h('code', touched(finding, culprit)),
    ` ${finding.code}, on line ${culprit.line}`,
  );
  return h('p.landing.fault', h('i.swatch.cross'), words);
}

/** The element that the thread's index names, or why there is none. */
function landing({ launch, overlay, focus }: Scene): Child {
  if (!overlay) return null;
  const index = globalIndex(focus.shown, launch.block);
  const element = h('code', overlay.subscript(index));
  const axis = overlay.overshoot(focus.shown);
  if (axis < 0)
    return h(
      'p.landing',
      h('i.swatch.work'),
      h('span', element, overlay.exact ? ' is its element' : ' is assumed to be its element'),
    );
  const reason = ` is past the end: a surplus thread, as ${AXES[axis]} ≥ ${num(overlay.extent[axis]!)}`;
  return h('p.landing', h('i.swatch.surplus'), h('span', element, reason));
}
