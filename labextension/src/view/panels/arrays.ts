/** Choosing the array that is laid over the threads, and which way round. */

import { button, fill, h } from '../dom';
import { num } from '../format';
import { type LaidArray, waysOf } from '../model/overlay';
import type { Launch, Overlay } from '../report';

/** Calls `lay` with the first choice at once, and again with each later one. */
export function arrayPicker(launch: Launch, lay: (array: LaidArray | null) => void) {
  const overlays = launch.overlays.toSorted((one, other) => one.argument - other.argument);
  const axes = h('span.axes');
  const subscript = h('code');
  let chosen: Overlay | undefined;

  const choose = (overlay?: Overlay) => {
    chosen = overlay;
    for (const [at, choice] of choices.entries())
      choice.setAttribute('aria-pressed', String(overlays[at] === overlay));
    if (!overlay) {
      fill(axes);
      return lay(null);
    }
    const ways = waysOf(launch, overlay);
    const show = () => {
      fill(subscript, ways[0].subscript());
      lay(ways[0]);
    };
    const swap = () => {
      ways.push(ways.shift()!);
      show();
    };
    const source = overlay.guessed
      ? h('span.assumed', 'assumed')
      : h('span.muted', ways[0].exact ? 'as the kernel indexes it' : "by the kernel's axes");
    fill(axes, subscript, source, ways.length > 1 && button('Swap axes', swap));
    show();
  };

  const choices = overlays.map((overlay) => {
    const { name, type, shape } = launch.arguments[overlay.argument];
    const choice = button('', () => choose(overlay), { title: type });
    fill(choice, h('code', name), ' ', h('span.muted', shape!.map(num).join(' × ')));
    return choice;
  });
  choices.push(button('None', () => choose()));
  choose(launch.overlays.find(({ plausible }) => plausible));
  const group = h(
    'span.choices',
    { role: 'group', 'aria-label': 'Array to lay over the threads' },
    ...choices,
  );
  return {
    element: overlays.length > 0 && h('div.arrays', h('span.muted', 'Array'), group, axes),
    /** Lay the array of this name over the threads, if it is an argument. */
    pick(name: string | null) {
      const overlay = overlays.find(({ argument }) => launch.arguments[argument].name === name);
      if (overlay?.plausible && overlay !== chosen) choose(overlay);
    },
  };
}
