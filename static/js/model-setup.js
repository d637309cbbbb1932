// The setup form: presets fill its fields, and a dropped file goes to the field that it belongs in.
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
    for (const file of files) putFile((file.type.startsWith("image/") && elements.picture_file) || elements.labels_file, file);
  });

  const progress = form.querySelector("progress");
  form.addEventListener("submit", () => (progress.hidden = false));
  addEventListener("pageshow", () => (progress.hidden = true));
}
