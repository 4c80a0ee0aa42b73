// The import page. The server answers each change with a new preview of the same file.
import { call } from "./api.js";
import { byId, showProblem } from "./page.js";

const [form, preview, drop] = ["answers", "preview", "drop"].map(byId);
const limit = Number(drop.dataset.maxBytes);
let file = null;
let latest = 0;
let stale = false;
let storing = false;
let placed = [];

const typing = () => preview.contains(document.activeElement) && document.activeElement.matches("input");

// What the server suggested is not sent back, so that it can suggest anew.
function answers() {
  const body = new FormData();
  body.set("time_zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
  // A preview with an error has no variables, and must not forget what was said of them.
  if (byId("variables")) placed = [...byId("variables").querySelectorAll("[name]")];
  for (const field of [...placed, ...preview.querySelectorAll("[name]:not([data-suggested])")]) {
    body.set(field.name, field.value);
  }
  return body;
}

function show({ html, status, ready }) {
  const focused = document.activeElement.id;
  preview.innerHTML = html;
  if (focused) byId(focused)?.focus({ preventScroll: true });
  byId("status").textContent = status;
  byId("verdict").classList.toggle("waiting", !ready);
  byId("verdict").hidden = false;
}

async function send(body, store = false) {
  if (storing) return;
  const mine = ++latest;
  [stale, storing] = [false, store];
  body.set("file", file);
  if (store) body.set("store", "yes");
  preview.ariaBusy = "true";
  showProblem(null);
  try {
    const result = await call("POST", location.pathname, body);
    if (mine !== latest) return;
    if (!result) throw new Error("You are signed out. Reload the page to sign in.");
    if (result.url) return location.assign(result.url);
    // A new preview would take away what is being typed.
    if ((stale || typing()) && !store) stale = true;
    else show(result);
    if (store) preview.querySelector("[aria-invalid], .error")?.scrollIntoView({ block: "center" });
  } catch (error) {
    if (mine !== latest) return;
    showProblem(error.message);
  }
  storing = false;
  preview.ariaBusy = "false";
}

function startOver(sheet = "") {
  preview.replaceChildren();
  placed = [];
  byId("verdict").hidden = true;
  const body = answers();
  body.set("sheet", sheet);
  send(body);
}

// A copy in memory, so that what is stored is what was shown even if the file is saved again.
async function open(chosen) {
  if (!chosen || storing) return;
  if (chosen.size > limit) return showProblem(`${chosen.name} is larger than the limit of ${limit / 1e6} MB.`);
  try {
    file = new File([await chosen.arrayBuffer()], chosen.name);
  } catch {
    return showProblem(`${chosen.name} cannot be opened.`);
  }
  byId("file-name").textContent = chosen.name;
  byId("file").value = "";
  startOver();
}

byId("file").addEventListener("change", ({ target }) => open(target.files[0]));
addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
addEventListener("dragleave", () => drop.classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  open(event.dataTransfer.files[0]);
});

form.addEventListener("input", ({ target }) => {
  delete target.dataset.suggested;
  stale = true;
  if ("startsOver" in target.dataset) startOver(target.value);
  else if (target.matches("select")) send(answers());
});
form.addEventListener("click", ({ target }) => {
  if (target.id !== "skip-all") return;
  for (const choice of byId("variables").querySelectorAll("select")) choice.value = "skip";
  send(answers());
});
form.addEventListener("focusout", ({ relatedTarget }) => {
  if (stale && !relatedTarget?.matches("input, select, #store, #skip-all")) send(answers());
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && typing()) document.activeElement.blur();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("store").addEventListener("click", () => send(answers(), true));
addEventListener("pageshow", () => (storing = false));
open(byId("file").files[0]);
