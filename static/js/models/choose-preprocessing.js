// The page of preprocessing choices: takes another picture or labels, and shows the wait for the chosen run.
import { onFiles, sender } from "./sending.js";

export function mount(form) {
  const { send, go } = sender(form);
  onFiles(form, send);
  form.addEventListener("click", (event) => {
    const choice = event.target.closest("[data-choice]");
    if (!choice || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(choice.href);
  });
}
