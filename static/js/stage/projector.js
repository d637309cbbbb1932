// What projector mode gains from a server: a place in the address, and a QR code for the room. It loads on use.
import { addressWith, cursorAddress, follow, writeAddress } from "../page/address.js";
import { element, fetchDialog } from "../page/dialog.js";
import { player } from "./player.js";
import { addActions, presenting, setMode, tools } from "./present.js";

const { body } = document;
const styled = new Promise((resolve) => {
  if (document.getElementById("present-style")) return resolve();
  const href = new URL("../../css/present.css", import.meta.url);
  document.head.append(element("link", { rel: "stylesheet", href, onload: resolve, onerror: resolve }));
}).then(() => body.append(tools));

export async function toggle() {
  const standsAlone = document.querySelector(".lesson, .wiring-page, .training") || location.pathname === `${body.dataset.root}/`;
  if (!presenting() && !standsAlone) {
    const walkthrough = element("a", { href: `${body.dataset.root}/` });
    follow(walkthrough);
    return location.assign(addressWith(walkthrough.href, { present: 1 }));
  }
  await styled;
  setMode(!presenting());
}

function showCode() {
  const address = player.walk ? cursorAddress({ present: undefined, ...(player.concealed && { beat: 0 }) }) : addressWith(location.href, { present: undefined });
  fetchDialog(`${body.dataset.root}/room?${new URLSearchParams({ address })}`);
}

addActions({ keys: ["q"], does: "A QR code that takes phones to this landing", button: "QR code", act: showCode });

body.addEventListener("mode", () => {
  writeAddress();
  // A link that was drawn in projector mode would bring it back.
  for (const link of document.querySelectorAll("#page a[href*='present=1']")) link.href = addressWith(link.href);
});
// Each entry in the history has its own mode.
addEventListener("popstate", () => body.classList.toggle("present", new URLSearchParams(location.search).get("present") === "1"), true);
