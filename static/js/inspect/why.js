// Keeps the trail's current stop in sight, and the keyboard's place among the terms.
import { centreInStrip } from "../stage/controls.js";
import { player } from "../stage/player.js";

let followedByKey = false;

function arrive() {
  const stop = document.querySelector(".trail [aria-current]");
  centreInStrip(stop);
  // Enter, again and again, then follows the top term all the way.
  if (followedByKey) (document.querySelector(".term") ?? stop)?.focus();
  followedByKey = false;
}

document.addEventListener("click", (event) => (followedByKey = event.detail === 0 && Boolean(event.target.closest(".term"))), true);
player.addEventListener("mount", arrive);

export const mount = arrive;
