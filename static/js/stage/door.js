// The front door plays its tour until the first touch.
import { player } from "./player.js";
import { calm } from "./stage.js";

export function mount(door) {
  const showMotion = () => door.classList.toggle("touring", player.playing);
  const stop = ({ target }) => target.closest?.("#play") || player.pause();
  player.addEventListener("playing", showMotion);
  document.addEventListener("pointerdown", stop);
  document.addEventListener("focusin", stop);
  // A pointer that comes onto the picture or the map takes the window over.
  document.addEventListener("pointermove", (event) => player.stage.element.matches(".aiming") && stop(event));
  if (door.matches(".touring") && !calm.matches) player.play();
  player.addEventListener("mount", showMotion);
  showMotion();
}
