// The receptive field page: a cell of any layer can be chosen, and the arrows move in both directions.
import { addressWith } from "../page/address.js";
import { moving } from "../stage/controls.js";
import { bindKeys } from "../page/keys.js";
import { player } from "../stage/player.js";
import { cellsUnder } from "../stage/pointer.js";

document.addEventListener("click", (event) => {
  if (!player.stage?.element.contains(event.target)) return;
  const hit = cellsUnder(event).at(-1);
  // The player itself looks after its own layer.
  if (!hit || Number(hit.source) === player.walk.layer) return;
  const index = hit.row * hit.columns + hit.column;
  if (index >= Number(hit.entries)) return;
  event.preventDefault();
  player.pause();
  // A magnifier shows the cells from its top and left on.
  const cell = hit.entries ? index : [hit.channel, hit.row + Number(hit.top ?? 0), hit.column + Number(hit.left ?? 0)];
  player.open(addressWith(player.walk.address, { layer: hit.source, cell }));
}, true);

function moveRow(direction) {
  const position = player.position + direction * player.walk.columns;
  if (position >= player.walk.first && position <= player.walk.last) player.go(position);
}

bindKeys(moving(["ArrowUp"], "One row up", () => moveRow(-1)), moving(["ArrowDown"], "One row down", () => moveRow(1)));

function showChosenLayer() {
  const chosen = player.stage.svg.querySelector("[data-lands]");
  const { top, bottom } = chosen.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) chosen.scrollIntoView({ block: "center" });
}

player.addEventListener("mount", showChosenLayer);
export const mount = showChosenLayer;
