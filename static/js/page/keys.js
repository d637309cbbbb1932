// The one key map. The list that ? shows is drawn from it.
//
//   bindKeys({ keys: ["Mod+z"], does: "Undo", when: () => editing, act: (event) => undo() }, …more bindings);
//     keys      as in event.key, with letters in lower case, "Space", and "*" for any key. "Mod+" is Ctrl or ⌘.
//               "Shift+" (after "Mod+") outranks the same key without it, which otherwise takes both.
//     does      its words in the list; without them it is not listed
//     when      whether it applies now
//     within    a selector for where the focus must be, "*" for anywhere; by default, outside fields and dialogs
//     priority  the highest goes first: 0 for the stage, 1 for a page's own keys, 2 and up for projector mode
//     repeats   false to ignore a key that is held down
//     act       returns false to pass the key on, to the next binding and then the browser
import { element, showDialog } from "./dialog.js";

const SIGNS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc", Mod: /Mac|iP/.test(navigator.platform) ? "⌘" : "Ctrl" };

export const bindings = [];

export function bindKeys(...added) {
  bindings.push(...added.map((binding) => ({ when: () => true, priority: 0, repeats: true, ...binding })));
  bindings.sort((one, other) => other.priority - one.priority);
}

// A closed menu needs only some keys, and leaves the rest to the page.
function isFree({ target, key }) {
  if (target.closest("input:not([type=range]), textarea, [contenteditable], dialog[open]")) return false;
  return !target.matches("select") || /^(ArrowLeft|ArrowRight|Page.*|\[|\])$/.test(key);
}

addEventListener("keydown", (event) => {
  // Autofill sends a keydown with no key. Some layouts need Alt for their punctuation.
  if (!event.key || event.defaultPrevented || event.isComposing || (event.altKey && /^\w/.test(event.key))) return;
  const key = event.key === " " ? "Space" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const mod = event.metaKey || (event.ctrlKey && !event.altKey) ? "Mod+" : "";
  const names = [...(event.shiftKey ? [`${mod}Shift+${key}`] : []), mod + key, `${mod}*`];
  const matching = names.flatMap((name) => bindings.filter(({ keys }) => keys.includes(name)));
  for (const { within, when, repeats, act } of matching.sort((one, other) => other.priority - one.priority)) {
    if (!(within ? event.target.closest(within) : isFree(event)) || !when()) continue;
    if ((event.repeat && !repeats) || act(event) !== false) return event.preventDefault();
  }
});

const keyCap = (name) => element("kbd", {}, name.split("+").map((part) => SIGNS[part] ?? part[0].toUpperCase() + part.slice(1)).join(" "));

export function showKeys() {
  const taken = new Set();
  const rows = bindings.flatMap(({ keys, does, when, within }) => {
    if (!does || !when() || (within && !document.querySelector(within))) return [];
    const own = within ? keys : keys.filter((key) => !taken.has(key) && taken.add(key).add(`Shift+${key}`));
    return own.length ? [element("dt", {}, ...own.map(keyCap)), element("dd", {}, does)] : [];
  });
  showDialog(element("h2", { id: "dialog-title" }, "Keys"), element("dl", { className: "keys" }, ...rows));
}

bindKeys({ keys: ["?"], does: "This list", priority: -1, repeats: false, act: showKeys });
