/**
 * The widget's own script. Notebooks store a copy for each widget, so it does the least it can:
 * it shows nothing until the kernel has sent the view.
 */

import type { RenderProps } from '@anywidget/types';
import type { Report, View } from '../view';
import type { Ask, Message } from './protocol';

type Script = typeof import('./view');

/** The page's scripts by version, as it may be talking to several kernels. */
const page = globalThis as { gridmagicViews?: Record<string, Promise<Script>> };
page.gridmagicViews ??= {};
const scripts = page.gridmagicViews;

function render({ model, el }: RenderProps): () => void {
  const waiting = new Map<string | undefined, (reply: Message) => void>();
  let view: View | undefined;
  let newest: Report | undefined; // It can change while the script is loading.
  let removed = false;

  const receive = (message: Message) => {
    newest = message.report ?? newest;
    if (message.report) view?.update(message.report);
    waiting.get(message.id)?.(message);
    waiting.delete(message.id);
  };
  const ask: Ask = (kind, args) =>
    new Promise((resolve, reject) => {
      const id = `${Math.random()}`; // Every view of the widget sees every reply.
      waiting.set(id, ({ result, error }) =>
        error === undefined ? resolve(result as never) : reject(new Error(error)),
      );
      model.send({ id, kind, arguments: args });
    });

  model.on('msg:custom', receive);
  ask('view', { loaded: Object.keys(scripts) }).then(async ({ report, still, version, script }) => {
    scripts[version] ??= import(
      URL.createObjectURL(new Blob([script || ''], { type: 'text/javascript' }))
    );
    const { mountLive } = await scripts[version];
    if (removed) return;
    view = mountLive(el, newest ?? report, ask, still);
  });
  return () => {
    removed = true;
    model.off('msg:custom', receive);
    view?.dispose();
  };
}

export default { render };
