// Builds elements, and redraws them in place. Whatever it is given goes in as text.

/** @typedef {Node | string | false | null | undefined} Child What is not there is left out. */
/** @typedef {Record<string, string | number | boolean | ((event: Event) => void)>} Attributes */

const HANDLERS = /** @type {const} */ (["onclick", "onsubmit"]);

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * @template {Element} E
 * @param {E} element @param {Attributes} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== "") element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/**
 * A `data-key` tells an element from its siblings when it is redrawn.
 * @param {string} tag @param {string | Attributes} attributes Or just the class.
 * @param {Child[]} children
 */
export function html(tag, attributes, ...children) {
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  return filled(document.createElement(tag), all, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Node} node */
function identity(node) {
  return `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;
}

/** @param {Node} node */
function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);
}

/** @param {Node} old @param {Node} wanted */
function update(old, wanted) {
  if (!(old instanceof Element && wanted instanceof Element)) {
    if (old.nodeValue !== wanted.nodeValue) old.nodeValue = wanted.nodeValue;
    return;
  }
  // What has been typed stays, unless the page means the field to say something else.
  if (old instanceof HTMLInputElement && wanted instanceof HTMLInputElement) {
    if (old.defaultValue !== wanted.defaultValue) old.value = wanted.defaultValue;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && wanted instanceof HTMLElement) {
    for (const name of HANDLERS) Object.assign(old, { [name]: wanted[name] });
  }
  redraw(old, ...wanted.childNodes);
}

/**
 * Changes only what differs, so that the focus and the selection stay.
 * @param {Element} parent @param {Child[]} children
 */
export function redraw(parent, ...children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const node of parent.childNodes) {
    const name = identity(node);
    spare.set(name, [...(spare.get(name) ?? []), node]);
  }
  const nodes = present(children).map((child) => {
    const wanted = typeof child === "string" ? new Text(child) : child;
    const old = spare.get(identity(wanted))?.shift();
    if (old) update(old, wanted);
    return old ?? wanted;
  });
  for (const node of [...spare.values()].flat()) node.remove();

  let next = parent.firstChild;
  for (const node of nodes) {
    if (node !== next && node.parentNode === parent && isInUse(node)) {
      // Moving a node takes its focus, so those before it make way and are put back later.
      while (next && next !== node) {
        const before = next;
        next = next.nextSibling;
        before.remove();
      }
    }
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
