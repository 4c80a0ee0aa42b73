// Scores one plant after another. The next pictures are loaded ahead, and scores are sent behind.
import { call, insist } from "./api.js";
import { byId, showProblem } from "./page.js";

const AHEAD = 6;
const MOST_WAITING = 48;
const gallery = byId("gallery");
const { url, score: scoreUrl, enough } = gallery.dataset;
const steps = [...gallery.querySelectorAll("[data-damage]")].map((button) => button.dataset.damage);
const WORDS = { not_crop: "weed", unclear: "skip" };

// Scores wait here until the server has them, so a closed tab or a dead spot loses none.
const OUTBOX = `gallery ${document.body.dataset.user} ${url}`;
const outbox = () => JSON.parse(localStorage.getItem(OUTBOX) ?? "[]");
const keep = (scores) => (scores.length ? localStorage.setItem(OUTBOX, JSON.stringify(scores)) : localStorage.removeItem(OUTBOX));

const queue = [];
const history = [];
const met = new Set();
let scored, typed = "", shown, fetching, exhausted, offline;

// Tabs share the outbox, and take turns to send it.
const send = () => navigator.locks.request(OUTBOX, sendAll);

async function sendAll() {
  while (outbox().length) {
    const [{ id, said }] = outbox();
    const request = () => call(said ? "PUT" : "DELETE", scoreUrl.replace("/0/", `/${id}/`), said);
    await insist(request, waitFor).catch((error) => showProblem(`A score was not saved. ${error.message}`));
    offline = null;
    keep(outbox().slice(1));
  }
  tell();
}

function waitFor(error) {
  offline = error.message;
  tell();
}

async function refill() {
  if (fetching || exhausted || queue.length > AHEAD) return;
  fetching = true;
  const waiting = () => [...queue, ...outbox()].slice(0, MOST_WAITING).map(({ id }) => ["waiting", id]);
  try {
    const batch = await insist(() => call("GET", `${url}?${new URLSearchParams(waiting())}`), waitFor);
    offline = null;
    scored ??= batch.scored;
    exhausted = !batch.plants.length;
    for (const { id, picture } of batch.plants.filter(({ id }) => !met.has(id))) {
      met.add(id);
      queue.push({ id, image: Object.assign(new Image(), { src: picture, alt: "The plant to score" }) });
    }
    fetching = false;
    show();
  } catch (error) {
    showProblem(error.message);
  }
}

async function show() {
  const plant = queue[0];
  byId("finished").hidden = Boolean(plant) || !exhausted;
  gallery.hidden = !byId("finished").hidden && !history.length;
  tell();
  refill();
  if (plant === shown) return;
  shown = null;
  if (!plant?.image.complete) byId("plant").querySelector("img")?.remove();
  if (!plant) return;
  await plant.image.decode().catch(() => (plant.image.alt = "This picture could not be loaded."));
  if (plant !== queue[0]) return;
  byId("plant").querySelector("img")?.remove();
  byId("plant").prepend(plant.image);
  byId("plant").dataset.id = plant.id;
  shown = plant;
}

function tell() {
  const done = scored ?? 0;
  const count = done < enough ? `${done} of ${enough} scored` : `${done} scored, enough to teach`;
  byId("bar").value = done;
  byId("tally").textContent = offline ? `${offline} ${outbox().length} not sent yet.` : count;
  byId("typed").value = `${typed} %`;
  byId("typed").hidden = !typed;
  const last = history.at(-1)?.said;
  byId("undo").disabled = !last;
  byId("last").textContent = last ? ` ${last.damage ?? WORDS[last.verdict]}` : "";
}

function record(plant, said) {
  typed = "";
  keep([...outbox(), { id: plant.id, said }]);
  send();
  show();
}

// Nothing is taken for a plant that is not on the screen yet.
function say(said) {
  if (!shown) return;
  history.push({ plant: queue.shift(), said });
  scored += "damage" in said;
  record(shown, said);
}

function undo() {
  const last = history.pop();
  if (!last) return;
  queue.unshift(last.plant);
  scored -= "damage" in last.said;
  record(last.plant);
}

function type(text) {
  const fitting = steps.filter((step) => step.startsWith(text));
  if (!shown || !fitting.length) return;
  if (fitting.length === 1 && fitting[0] === text) return say({ damage: Number(text) });
  typed = text;
  tell();
}

gallery.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { damage, verdict } = button.dataset;
  if (damage) say({ damage: Number(damage) });
  else if (verdict) say({ verdict });
  else undo();
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  const confirms = key === "enter" || key === " ";
  if (confirms && !typed && event.target.matches("a:focus-visible, button:focus-visible")) return;
  let act;
  if (/^\d$/.test(key)) act = () => type(typed + key);
  else if (confirms) act = () => steps.includes(typed) && say({ damage: Number(typed) });
  else if (typed && ["backspace", "escape"].includes(key)) act = () => type("");
  else if (key === "z") act = undo;
  else if (key === "x" || key === "s") act = () => say({ verdict: key === "x" ? "not_crop" : "unclear" });
  else return;
  event.preventDefault();
  // A button that was clicked must not take the Enter that follows a typed number out of habit.
  document.activeElement.blur();
  if (!event.repeat) act();
});

addEventListener("beforeunload", (event) => outbox().length && event.preventDefault());
await send();
show();
