// Follows the jobs of datasets and models, and fills the training form from its presets.
import { pause } from "./api.js";
import { byId, renew } from "./page.js";

const form = byId("training");
if (form) {
  const presets = JSON.parse(byId("presets").textContent);
  const { start, backbone, preset } = form.elements;
  let chosen = start.value;
  const showBackbone = () => (backbone.closest("[data-field]").hidden = Boolean(start.value));
  form.addEventListener("change", ({ target }) => {
    if (target.name === "preset") {
      for (const [name, value] of Object.entries(presets[preset.value])) form.elements[name].value = value;
      // A version would bring its own backbone, in place of the preset's.
      start.value = backbone.value === presets.default.backbone ? chosen : "";
    } else if (target === start) chosen = start.value;
    showBackbone();
  });
  showBackbone();
}

async function follow() {
  for (;;) {
    await pause(1500);
    if (!document.hidden && document.querySelector("[data-following]")) await renew();
  }
}
follow();
