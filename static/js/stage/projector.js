// What projector mode gains from a server: a place in the address, and a live room. It loads on use.
import { addressWith, cursorAddress, follow, writeAddress } from "../page/address.js";
import { notify } from "../page/connection.js";
import { element } from "../page/dialog.js";
import { player } from "./player.js";
import { addActions, presenting, setMode, tools } from "./present.js";

const { body } = document;
const styled = new Promise((resolve) => {
  if (document.getElementById("present-style")) return resolve();
  const href = new URL("../../css/present.css", import.meta.url);
  document.head.append(element("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
}).then(() => body.append(tools));

export async function toggle() {
  // The workbench hands its scene to the walkthrough, where no key types into a cell.
  if (!presenting() && body.matches(".editing")) {
    const walkthrough = element("a", { href: `${body.dataset.root}/` });
    follow(walkthrough);
    return location.assign(addressWith(walkthrough.href, { present: 1 }));
  }
  await styled;
  setMode(!presenting());
}

const showRoom = () => import("../room/lead.js").then((lead) => lead.showRoom());

function showDials(on) {
  const found = document.querySelector(".dials");
  if (found) body.classList.toggle("dialling", on);
  else notify("This works on a scene’s walkthrough, at a convolution or pooling layer that is not from a model file.", 5000);
  return found;
}

function turnDial(name, by) {
  player.pause();
  player.inTurn(() => showDials(true) && player.open(cursorAddress({ name, by }).replace("/?", "/dial?")));
}

const DIALS = { s: "stride", a: "padding", d: "dilation" };
addActions(
  { keys: ["q"], does: "Open a room for phones to follow and answer", button: "Room", act: showRoom },
  { keys: ["e"], does: "Show or hide stride, padding and dilation", button: "Stride…", act: () => void showDials(!body.matches(".dialling")) },
  ...Object.entries(DIALS).map(([key, name]) => ({ keys: [key], does: `More ${name}; with Shift, less`, act: ({ shiftKey }) => turnDial(name, shiftKey ? -1 : 1) })),
);
addEventListener("click", ({ target }) => target.matches("[data-dial]") && turnDial(target.dataset.dial, target.value));

body.addEventListener("mode", () => {
  if (player.walk) writeAddress();
  else history.replaceState(history.state, "", addressWith(location.href));
  // A link that was drawn in projector mode would bring it back.
  for (const link of document.querySelectorAll("#page a[href*='present=1']")) link.href = addressWith(link.href);
});
// Each entry in the history has its own mode.
addEventListener("popstate", () => body.classList.toggle("present", new URLSearchParams(location.search).get("present") === "1"), true);
