/** The script that the kernel sends, once a page, to a front end that lacks the extension. */

import { mount, type Report, type View } from '../view';
import { type Ask, kernelHost } from './protocol';

export { mount };

/** A widget cannot tell a busy kernel from one that is gone, so it stops waiting after this. */
const PATIENCE_MS = 10_000;
const NO_ANSWER =
  'The kernel has not answered. If it is busy, try again later; if it was restarted, run the cell.';

/** Draw a report in place of its still form, whose words have the class `still`. */
export function mountLive(element: HTMLElement, report: Report, ask: Ask, still: string): View {
  const askBriefly: Ask = (kind, args) =>
    new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(NO_ANSWER)), PATIENCE_MS);
      ask(kind, args).then(resolve, reject);
    });
  const view = mount(element, report, kernelHost(askBriefly));
  let hidden: HTMLElement[] = [];
  // A widget is often rendered before it is attached.
  const attached = new ResizeObserver(() => {
    if (hidden.length) return;
    hidden = stillOutputs(element, still);
    for (const output of hidden) output.style.display = 'none';
  });
  attached.observe(element);
  return {
    update: view.update,
    dispose() {
      attached.disconnect();
      for (const output of hidden) output.style.display = '';
      view.dispose();
    },
  };
}

/** The one or two outputs just before the widget's, if the first holds only the report's words. */
function stillOutputs(element: HTMLElement, still: string): HTMLElement[] {
  for (let output: Element | null = element; output; output = output.parentElement) {
    const last = output.previousElementSibling;
    for (const outputs of [[last], [last?.previousElementSibling, last]]) {
      const words = outputs[0]?.querySelector(`.${still}`)?.textContent;
      if (words && words.trim() === outputs[0]!.textContent.trim()) return outputs as HTMLElement[];
    }
  }
  return [];
}
