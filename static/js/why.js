// Keeps the trail's current stop in sight, and the keyboard's place among the terms.
import { player } from "./player.js";

let followedByKey = false;

function arrive() {
  const stop = document.querySelector(".trail [aria-current]");
  const trail = stop?.closest(".trail");
  if (trail) trail.scrollLeft = stop.offsetLeft - (trail.clientWidth - stop.offsetWidth) / 2;
  // Enter, again and again, then follows the top term all the way.
  if (followedByKey) (document.querySelector(".term") ?? stop)?.focus();
  followedByKey = false;
}

document.addEventListener("click", (event) => (followedByKey = event.detail === 0 && Boolean(event.target.closest(".term"))), true);
player.addEventListener("mount", arrive);

export const mount = arrive;
