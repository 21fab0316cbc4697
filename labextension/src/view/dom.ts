/** Building elements. Strings always become text nodes, so nothing in a report is read as markup. */

export type Child = Node | string | false | null | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

/** Make an element from `tag.class.class`, optional attributes, and children. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...content: [Attributes, ...Child[]] | Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag as Tag);
  if (classes.length) element.className = classes.join(' ');
  for (const item of content) {
    if (!item) continue;
    if (typeof item === 'string' || item instanceof Node) {
      element.append(item);
      continue;
    }
    for (const [name, value] of Object.entries(item)) {
      if (value === undefined || value === false) continue;
      // Through the CSSOM, which a page's content security policy allows.
      if (name === 'style') element.style.cssText = String(value);
      else element.setAttribute(name, value === true ? '' : String(value));
    }
  }
  return element;
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes,
  ...children: Node[]
): SVGElementTagNameMap[Tag] {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Replace an element's children. */
export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child): child is Node | string => !!child));
}

export function button(text: string, press: () => void, attributes: Attributes = {}) {
  const element = h('button', { type: 'button', ...attributes }, text);
  element.addEventListener('click', press);
  return element;
}

/** A titled part of the inspector. */
export function panel(name: string, title: string, subtitle: Child, ...body: Child[]) {
  const heading = h('header', h('h4', title), h('span.muted', subtitle));
  return h(`section.panel.${name}`, { 'aria-label': title }, heading, ...body);
}

/** A swatch's class and its meaning, or nothing. */
export type LegendEntry = [string, string] | false | null;

/** Name the fills of a picture. */
export function legend(...entries: LegendEntry[]) {
  const items = entries.map((entry) => entry && h('li', h(`i.swatch.${entry[0]}`), entry[1]));
  return h('ul.legend', ...items);
}

/** A row of small cells, each with the class that `kind` gives it. Its meaning is told beside it. */
export function strip(length: number, kind: (position: number) => string) {
  const cells = Array.from({ length }, (_, position) => h(`i.${kind(position)}`));
  return h('div.strip', { 'aria-hidden': 'true' }, ...cells);
}

/** A sentence, with what it quotes in backticks set as code. */
export function prose(message: string): HTMLElement {
  const parts = message.split(/`([^`]+)`/);
  return h('p', ...parts.map((part, at) => (at % 2 ? h('code', part) : part)));
}
