/** The launch inspector. It draws a report's JSON, and knows nothing of Jupyter. */

import { fill, h } from './dom';
import { Explorer } from './explorer';
import type { Host } from './host';
import { launchList } from './list';
import { completed, FORMAT, type Report } from './report';
import base from './styles/base.css';
import gauges from './styles/gauges.css';
import list from './styles/list.css';
import panels from './styles/panels.css';
import trace from './styles/trace.css';
import { followTheme } from './theme';

export type { Answer, Host } from './host';
export type * from './report';

export interface View {
  /** Draw a newer report. */
  update(report: Report): void;
  dispose(): void;
}

/** Append the view to `element`, in a shadow root that carries its own styles. */
export function mount(element: HTMLElement, report: Report, host: Host = {}): View {
  const outer = h('div.gridmagic');
  outer.addEventListener('keydown', keepFromNotebook);
  const root = outer.attachShadow({ mode: 'open' });
  const content = h('div.view');
  root.append(h('style', base, list, panels, gauges, trace), content);
  const stopFollowing = followTheme(root);
  const opened = new Map<number, boolean>();
  let explorer: Explorer | undefined;

  const update = (report: Report) => {
    if (report.format > FORMAT) {
      fill(content, h('p.title', 'A newer gridmagic saved this report. Upgrade to see it.'));
    } else if (report.explorer) {
      explorer ??= new Explorer(host);
      if (!content.contains(explorer.element)) fill(content, explorer.element);
      explorer.update(completed(report));
    } else {
      fill(content, launchList(completed(report), host, opened));
    }
  };
  update(report);
  element.append(outer);
  return {
    update,
    dispose() {
      stopFollowing();
      outer.remove();
    },
  };
}

/** Keep plain keys from the notebook, where D D deletes a cell. Shift+Enter and Ctrl+S pass. */
function keepFromNotebook(event: KeyboardEvent): void {
  const command = event.ctrlKey || event.metaKey || event.altKey;
  const runs = event.shiftKey && event.key === 'Enter';
  if (!command && !runs && event.key !== 'Escape') event.stopPropagation();
}
