// Marks plants as crop or weed, starts lessons, and opens each when it is ready.
import { call } from "./api.js";
import { followJob } from "./job.js";
import { byId, renew, showProblem } from "./page.js";

let saving = Promise.resolve();

function press(tile, isCrop) {
  for (const button of tile.querySelectorAll("[data-crop]")) {
    const [was, is] = [button.ariaPressed === "true", button.dataset.crop === isCrop];
    button.ariaPressed = String(is);
    const count = byId(button.dataset.crop === "true" ? "marked-crop" : "marked-weeds");
    if (count) count.textContent = Number(count.textContent) + is - was;
  }
}

// Pressing the same again takes the mark away.
function mark(tile, isCrop) {
  if (!tile.querySelector("[data-crop]")) return;
  const before = tile.querySelector("[aria-pressed=true]")?.dataset.crop ?? "null";
  const after = before === isCrop ? "null" : isCrop;
  press(tile, after);
  showProblem(null);
  saving = saving
    .then(() => call("PUT", tile.dataset.url, { is_crop: JSON.parse(after) }))
    .catch((error) => {
      press(tile, before);
      showProblem(`The mark was not saved. ${error.message}`);
    });
}

async function teach(button) {
  const boxes = [...document.querySelectorAll("[name=rater]")];
  const raters = boxes.filter((box) => box.checked).map((box) => Number(box.value));
  const { teach: subject, url, then } = button.dataset;
  if (subject === "damage" && boxes.length && !raters.length) return showProblem("Choose at least one rater.");
  button.disabled = true;
  showProblem(null);
  try {
    await saving;
    const job = await call("POST", url, subject === "damage" ? { subject, raters } : { subject });
    sessionStorage.setItem("lesson", job.id);
    if (then) location.assign(then);
    else await renew();
  } catch (error) {
    showProblem(error.message);
  }
  button.disabled = false;
}

function openNewLesson() {
  const link = document.querySelector(`a[data-job="${Number(sessionStorage.getItem("lesson"))}"]`);
  if (!link) return;
  sessionStorage.removeItem("lesson");
  link.click();
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.crop) mark(target.closest("li"), target.dataset.crop);
  else if (target.dataset.teach) teach(target);
});

document.addEventListener("keydown", (event) => {
  const tiles = [...document.querySelectorAll(".singles li")];
  if (!tiles.length || event.ctrlKey || event.metaKey || event.altKey) return;
  const at = tiles.indexOf(event.target.closest("li"));
  const across = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
  const isCrop = { c: "true", w: "false" }[event.key.toLowerCase()];
  const move = isCrop ? 1 : { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!move || (at < 0 && Math.abs(move) > 1)) return;
  event.preventDefault();
  if (isCrop && at >= 0 && !event.repeat) mark(tiles[at], isCrop);
  tiles[at < 0 ? 0 : at + move]?.focus();
});

new MutationObserver(openNewLesson).observe(document.querySelector("main"), { childList: true });
openNewLesson();
const STAGES = { reading: "Reading the plants", applying: "Changing the photos" };
followJob(({ stage, done, total }) => (total && STAGES[stage] ? `${STAGES[stage]}: ${done} of ${total}` : "Fitting…"));
