// A menu is a <details class="menu">, so it opens without scripts. This closes it, and gives it arrow keys.
import { bindKeys } from "./keys.js";

const openMenu = () => document.querySelector(".menu[open]");

function close() {
  const menu = openMenu();
  if (menu?.contains(document.activeElement)) menu.firstElementChild.focus();
  menu?.removeAttribute("open");
}

function moveFocus({ key }) {
  const items = [...openMenu().querySelectorAll("a, button")].filter((item) => item.offsetParent);
  const at = items.indexOf(document.activeElement);
  items.at(key === "ArrowDown" ? (at + 1) % items.length : Math.max(at, 0) - 1).focus();
}

bindKeys(
  { keys: ["Escape"], within: "*", when: openMenu, priority: 3, act: close },
  { keys: ["ArrowDown", "ArrowUp"], within: "*", when: openMenu, priority: 3, act: moveFocus },
);

addEventListener("click", ({ target }) => (!openMenu()?.contains(target) || target.closest("a, button")) && close(), true);
// Safari gives the focus to an ancestor when a button is clicked.
addEventListener("focusin", ({ target }) => openMenu()?.contains(target) || target.contains(openMenu()) || close());
addEventListener("toggle", ({ target }) => target === openMenu() && target.lastElementChild.scrollIntoView({ block: "nearest" }), true);
