// The setup form: presets fill its fields, and a dropped file goes to the field that it belongs in.
import { persistentFetch } from "../page/connection.js";
import { onDrop, putFile } from "./dropping.js";

export function mount(form) {
  const { elements } = form;
  const presets = [...form.querySelectorAll("[data-preset]")];
  const fieldsOf = (preset) => Object.entries(JSON.parse(preset.dataset.preset)).filter(([name]) => !elements[name].readOnly);
  const showPreset = () => {
    for (const preset of presets) preset.setAttribute("aria-pressed", fieldsOf(preset).every(([name, value]) => elements[name].value === value));
  };
  for (const preset of presets) {
    preset.addEventListener("click", () => {
      for (const [name, value] of fieldsOf(preset)) elements[name].value = value;
      showPreset();
    });
  }
  form.addEventListener("input", showPreset);
  showPreset();

  // A sample and a file of one's own exclude each other.
  form.addEventListener("change", ({ target }) => {
    if (target.name === "picture") elements.picture_file.value = "";
    if (target.name === "picture_file") for (const radio of elements.picture) radio.checked = !target.value && radio.defaultChecked;
  });
  onDrop(form, (files) => {
    for (const file of files) putFile(((file.type.startsWith("image/") || /\.hei[cf]$/i.test(file.name)) && elements.picture_file) || elements.labels_file, file);
  });

  const progress = form.querySelector("progress");
  const refusal = form.querySelector(".refusal");
  // Sent from here, so that a chosen picture outlasts a refusal: the server keeps no original to offer back.
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!progress.hidden) return;
    progress.hidden = false;
    const response = await persistentFetch(form.action, { method: "POST", body: new FormData(form) });
    if (response.ok) return location.assign(response.url);
    const reply = new DOMParser().parseFromString(await response.text(), "text/html");
    const labels = reply.querySelector("[name=labels]");
    if (labels && labels.value !== elements.labels.value) {
      elements.labels.value = labels.value;
      elements.labels_file.value = "";
    }
    progress.hidden = true;
    refusal.textContent = reply.querySelector(".refusal, [data-problem] [role=alert]")?.textContent ?? `The server answered ${response.status}.`;
    refusal.scrollIntoView({ block: "center" });
  });
  addEventListener("pageshow", () => (progress.hidden = true));
}
