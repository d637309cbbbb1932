// Turns one piece of the server's SVG into the next by touching only what differs.
// Most of a frame is as it was, and a browser takes far longer to rebuild SVG text than to keep it.
// The markup is picture/svg.py's: every element closed, attributes in single quotes, < and > escaped.
const TAG = /<(\/?)(\w+)([^>]*)>/g;
const ATTRIBUTE = /([\w-]+)='([^']*)'/g;

export function parse(markup) {
  const root = { source: markup, children: [] };
  const open = [root];
  for (const { 0: whole, 1: closing, 2: tag, 3: attributes, index } of markup.matchAll(TAG)) {
    const end = index + whole.length;
    if (!closing) {
      const node = { tag, attributes, start: index, inside: end, children: [] };
      open.at(-1).children.push(node);
      open.push(node);
    }
    if (closing || attributes.endsWith("/")) {
      const node = open.pop();
      node.source = markup.slice(node.start, end);
      if (tag === "text") node.text = markup.slice(node.inside, index);
    }
  }
  return root;
}

function attributesOf(node) {
  return (node.values ??= new Map(Array.from(node.attributes.matchAll(ATTRIBUTE), (match) => [match[1], match[2]])));
}

export function patch(parent, old, next) {
  let element = parent.firstElementChild;
  next.children.forEach((node, index) => {
    const was = old.children[index];
    if (!was) return parent.insertAdjacentHTML("beforeend", node.source);
    const current = element;
    element = current.nextElementSibling;
    if (was.source === node.source) return;
    // Escaped characters are left to the browser's parser.
    if (was.tag !== node.tag || node.attributes.includes("&") || node.text?.includes("&")) current.outerHTML = node.source;
    else update(current, was, node);
  });
  for (let spare = old.children.length - next.children.length; spare > 0; spare--) parent.lastElementChild.remove();
}

function update(element, was, node) {
  if (was.attributes !== node.attributes) {
    const [before, after] = [attributesOf(was), attributesOf(node)];
    for (const name of before.keys()) if (!after.has(name)) element.removeAttribute(name);
    for (const [name, value] of after) if (before.get(name) !== value) element.setAttribute(name, value);
  }
  if (node.tag !== "text") patch(element, was, node);
  else if (!element.firstChild) element.textContent = node.text;
  else if (was.text !== node.text) element.firstChild.data = node.text;
}
