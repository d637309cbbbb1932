// Takes up this tab's part in a room. A room's own page seats whoever opens it.
import { seat, sit, styled } from "./seat.js";

let taken;

export async function resume() {
  await styled;
  if (!seat.code || seat.leads) return seat.leads && (await import("./lead.js")).lead();
  if (taken !== seat.code) (await import("./follow.js")).follow((taken = seat.code));
}

export async function mount(page) {
  const { room, poll } = page.dataset;
  if (seat.code !== room || (!poll && !seat.leads)) {
    sit(room, false);
    taken = null;
  }
  await resume();
  if (poll && !seat.leads) (await import("./ballot.js")).fillIn(page);
}

// The wall shows a lesson's choices too, and nothing is sent from there.
document.addEventListener("submit", (event) => event.target.matches(".ballot") && event.preventDefault());
