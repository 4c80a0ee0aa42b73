// The editor's page: a photo, its plants and frame, and the controls that correct and accept them.
import { call, pause } from "./api.js";
import { Draft } from "./drafts.js";
import { showSaving } from "./editing.js";
import { BoxTool } from "./editor/box_tool.js";
import { caption, inFrame, kindOf, tally } from "./editor/counting.js";
import { PhotoEdits } from "./editor/edits.js";
import { FrameTool } from "./editor/frame_tool.js";
import { Gallery } from "./editor/gallery.js";
import { Painter } from "./editor/painter.js";
import { Picture } from "./editor/picture.js";
import { PlantPanel } from "./editor/plant_panel.js";
import { View } from "./editor/view.js";
import { track } from "./gestures.js";
import { ask, byId, showProblem } from "./page.js";

const settings = byId("review").dataset;
const [state, day] = ["state", "day"].map((id) => JSON.parse(byId(id).textContent));
const photo = new PhotoEdits(state, Draft.own("plants", settings.plants, settings.key));
const view = new View(byId("photo"));
const plain = new Picture(view.width);
// `mode` is "choose", "draw" or "frame". `seen` is the picture of where the model saw damage.
const shown = { mode: "choose", place: 0, marks: [], boxes: true, seen: null, guide: null, panning: false };
const picture = () => (shown.seen?.levels.length ? shown.seen : plain);
const complain = (error) => showProblem(error.message);

const editor = {
  editable: "editable" in settings,
  chosen: null,
  pen: photo.crop,
  get plants() {
    return photo.work.plants;
  },
  get drawing() {
    return shown.mode === "draw";
  },
  choose(index) {
    if (!panel.takeDamage()) return byId("damage").focus();
    editor.chosen = index;
    if (index !== null && shown.mode === "frame") setMode("choose");
    if (index !== null) view.reveal(editor.plants[index].box);
    renderChoice();
  },
  correct(changes) {
    const old = editor.plants[editor.chosen];
    if (!old || Object.entries(changes).every(([key, value]) => old[key] === value)) return;
    const plant = { ...old, origin: "person", confidence: null, ...changes };
    photo.set({ plants: editor.plants.with(editor.chosen, plant) });
  },
  add(box) {
    editor.chosen = editor.plants.length;
    const plant = { box, species: editor.pen, damage: null, origin: "person", marked: true };
    photo.set({ plants: [...editor.plants, plant] });
  },
};
const boxTool = new BoxTool(view, editor, renderTool);
const frameTool = new FrameTool(view, photo, day.frame_size, renderTool);
const tool = () => (shown.mode === "frame" ? frameTool : boxTool);
const panel = new PlantPanel(photo, editor, day.species);
const gallery = new Gallery(byId("gallery"), editor.choose);
const scene = () => ({
  picture: picture(),
  marks: shown.boxes ? shown.marks : [],
  corners: frameTool.corners,
  open: frameTool.corners === frameTool.clicked,
  guide: editor.drawing && shown.guide,
});
const painter = new Painter(byId("canvas"), view, scene, sharpen);

// The photo's own resolution is fetched only when something needs it.
function sharpen() {
  if (picture() === plain) plain.sharpening ??= plain.load(settings.detail, { halves: false }).catch(() => {});
}

function setMode(mode, afresh = false) {
  Object.assign(shown, { mode, boxes: true });
  byId("review").dataset.mode = mode;
  if (mode === "frame") frameTool.start(afresh);
  else frameTool.clicked = null;
  if (mode !== "choose") editor.chosen = null;
  renderChoice();
}

function render() {
  const { plants, frame } = photo.work;
  const totals = tally(photo.work, photo.crop);
  const scoring = photo.scores_damage || totals.scored > 0;
  shown.marks = plants.map((plant) => ({
    box: plant.box,
    kind: inFrame(plant, frame) ? kindOf(plant, photo.crop) : "outside",
    text: caption(plant, photo.crop, scoring),
    marked: plant.marked && plant.origin === "person",
  }));
  if (editor.chosen >= plants.length) editor.chosen = null;
  if (shown.mode === "frame" && !frame) frameTool.clicked ??= [];
  gallery.show(shown.marks);
  renderTotals(totals, scoring);
  renderChoice();
}

function renderTotals({ count, damage, density, lost, outside, scored }, scoring) {
  byId("count").textContent = count;
  byId("mean").textContent = Number.isNaN(damage) ? "–" : `${damage.toFixed(1)} %`;
  byId("density").parentElement.hidden = Number.isNaN(density);
  byId("density").textContent = density.toFixed(1);
  byId("remarks").textContent = [
    lost && `Lost, at 100 %: ${lost}.`,
    outside && `Outside the frame: ${outside}.`,
    scoring && count > scored && `Counted, but without a damage score: ${count - scored}.`,
    photo.work.frame && !photo.work.frame.area_m2 && "The frame has no size, so there is no density.",
  ].filter(Boolean).join(" ");
  byId("no-plants").hidden = editor.plants.length > 0;
}

function renderChoice() {
  shown.place = editor.chosen ?? shown.place;
  panel.render();
  if (!panel.paint(picture())) sharpen();
  gallery.choose(editor.chosen);
  byId("boxes").ariaPressed = !shown.boxes;
  if (editor.editable) {
    byId("add").ariaPressed = editor.drawing;
    byId("frame").ariaPressed = shown.mode === "frame";
    byId("frame-panel").hidden = shown.mode !== "frame";
    byId("undo").disabled = !photo.history.length;
    byId("redo").disabled = !photo.undone.length;
  }
  renderTool();
}

function renderTool() {
  byId("handles").replaceChildren(...(shown.boxes ? tool().shapes() : []));
  if (shown.mode === "frame") frameTool.renderPanel();
  painter.request();
}

function renderPicture() {
  gallery.use(picture());
  renderChoice();
}

function renderStanding() {
  byId("standing").textContent = photo.accepted
    ? "Accepted."
    : photo.accepted_version ? "The plot's scores follow the accepted version." : "";
}

async function toggleSeen() {
  const button = byId("seen");
  const seen = (shown.seen = shown.seen ? null : new Picture(view.width));
  sessionStorage.setItem("damage seen", seen ? "yes" : "");
  button.ariaPressed = button.ariaBusy = Boolean(seen);
  renderPicture();
  if (!seen) return;
  seen.addEventListener("level", renderPicture);
  try {
    if (editor.editable) await photo.settled();
    await seen.load(`${settings.seen}?version=${photo.version}`);
  } catch (error) {
    complain(error);
    if (shown.seen === seen) toggleSeen();
  }
  if (shown.seen === seen) button.ariaBusy = false;
}

async function accept() {
  if (!panel.takeDamage()) return byId("damage").focus();
  byId("accept").disabled = true;
  try {
    await photo.settled();
    const again = photo.accepted_version && !photo.accepted;
    const reason = again ? await ask("This photo was accepted before. Why is it corrected?") : "";
    if (reason !== null && (photo.version || confirm("No plant is boxed. Record a count of 0?"))) {
      await call("POST", settings.accept, { version: photo.version, reason });
      return location.assign(settings.after);
    }
  } catch (error) {
    photo.conflict ||= error.status === 409;
    if (photo.conflict) photo.tell(photo.status);
    else complain(error);
  }
  byId("accept").disabled = false;
}

// To the next plant that suits, around the end of the list.
function step(by, suits = () => true) {
  const count = editor.plants.length;
  // After a removal, the walk goes on from the gap.
  const start = editor.chosen ?? Math.min(shown.place, count) - (by > 0);
  for (let n = 1; n <= count; n++) {
    const index = (start + n * by + count) % count;
    if (suits(editor.plants[index], shown.marks[index])) return editor.choose(index);
  }
}

// Shows the plant that an undo or a redo has changed.
function travel(direction) {
  const before = new Set(editor.plants);
  const last = editor.plants[editor.chosen];
  photo[direction]();
  const changed = editor.plants.findIndex((plant) => !before.has(plant));
  const index = changed < 0 ? editor.plants.indexOf(last) : changed;
  editor.choose(index < 0 ? null : index);
}

const clicks = {
  accept,
  add: () => setMode(editor.drawing ? "choose" : "draw"),
  frame: () => setMode(shown.mode === "frame" ? "choose" : "frame"),
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  closer: () => view.glide(0.47),
  further: () => view.glide(-0.47),
  fit: () => view.fit(),
  seen: toggleSeen,
  boxes() {
    shown.boxes = !shown.boxes;
    renderChoice();
  },
  help: () => byId("keys").showModal(),
  both: () => photo.merge().catch(complain),
  "next-plant": () => step(1),
  "previous-plant": () => step(-1),
  "close-up": () => view.closeIn(panel.plant.box),
  lost: () => panel.toggleLost(),
  remove() {
    const plants = editor.plants.toSpliced(editor.chosen, 1);
    editor.chosen = null;
    photo.set({ plants });
  },
  "frame-close": () => frameTool.finish(),
  "frame-again": () => setMode("frame", true),
  "frame-remove": () => frameTool.remove(),
  "frame-copy": () => frameTool.copy(settings.copy).catch(complain),
  "frame-done": () => setMode("choose"),
};
for (const [id, action] of Object.entries(clicks)) {
  byId(id)?.addEventListener("click", (event) => {
    // A clicked button gives up the focus, so that Enter goes on meaning "accept".
    if (event.detail) event.currentTarget.blur();
    action();
  });
}

const press = (id) => byId(id)?.offsetParent && byId(id).click();
const editing = (action) => () => editor.editable && shown.mode !== "frame" && action();
const erase = () => (frameTool.clicked ? frameTool.takeBack() : press("remove"));
const KEYS = {
  a: () => editor.drawing || press("add"),
  r: "frame", f: "fit", "+": "closer", "=": "closer", "-": "further", x: "close-up",
  d: "seen", h: "boxes", l: "lost", y: "redo", "?": "help",
  arrowleft: "previous", arrowright: "following", delete: erase, backspace: erase,
  z: ({ shiftKey }) => (frameTool.clicked?.length ? erase() : press(shiftKey ? "redo" : "undo")),
  n: () => step(1),
  p: () => step(-1),
  u: () => step(1, ({ damage }, { kind }) => kind === "crop" && damage == null),
  c: editing(() => panel.name(photo.crop)),
  w: editing(() => panel.toggleWeed()),
  s: editing(() => byId("code").focus()),
  " ": () => (shown.panning = true),
  escape: () => (shown.mode === "choose" ? editor.choose(null) : setMode("choose")),
  enter: () => press(shown.mode !== "frame" ? "accept" : frameTool.clicked ? "frame-close" : "frame-done"),
};

// True if the key is for the field. A letter ends a typed damage and then acts as it always does.
function typed(event, key) {
  const inDamage = event.target === byId("damage");
  if (key !== "enter" && key !== "escape" && !(inDamage && /^[a-z]$/.test(key))) return true;
  if (key === "escape") panel.drop();
  if (inDamage && !panel.takeDamage()) return !event.preventDefault();
  if (key === "enter" && event.target === byId("frame-length")) byId("frame-width").focus();
  else event.target.blur();
  return key.length > 1;
}

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const shortcut = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z" && key !== "y");
  if (!key || shortcut || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input") && typed(event, key)) return;
  if ((key === "enter" || key === " ") && event.target !== document.body) return;
  if (key === "enter" && event.repeat) return;
  if (/^\d$/.test(key)) return byId("damage").focus();
  // The row of digits gives other signs with Shift, or on some keyboards without it.
  const species = panel.others[event.code.match(/^Digit(\d)$/)?.[1] - 1];
  const action = KEYS[key] ?? (species && editing(() => panel.name(species)));
  if (!action) return;
  event.preventDefault();
  if (typeof action === "string") press(action);
  else action(event);
});
for (const type of ["keyup", "blur"]) addEventListener(type, () => (shown.panning = false));

track(view, {
  grab: (event) => (shown.panning || !shown.boxes || !panel.takeDamage() ? null : tool().grab(event)),
  tap: (index, at, event) => tool().tap(at, event, index),
});
view.svg.addEventListener("pointermove", (event) => {
  if (!editor.drawing) return;
  const { x, y } = view.at(event);
  shown.guide = event.pointerType === "touch" ? null : [x, y];
  painter.request();
});
view.svg.addEventListener("pointerleave", () => {
  shown.guide = null;
  painter.request();
});
view.svg.addEventListener("view", renderTool);
plain.addEventListener("level", renderPicture);
photo.addEventListener("work", render);
photo.addEventListener("status", renderStanding);
showSaving(photo);

const loaded = plain.load(settings.large).catch(complain);
if (editor.editable) photo.resume();
render();
renderStanding();
const [x, y] = new URLSearchParams(location.search).get("plant")?.split(",").map(Number) ?? [];
editor.choose(boxTool.under({ x, y })[0] ?? null);
if (panel.plant) view.closeIn(panel.plant.box);
if (editor.editable && !photo.version && !editor.plants.length) setMode("draw");
if (byId("seen") && sessionStorage.getItem("damage seen")) toggleSeen();
if (editor.editable) {
  document.addEventListener("visibilitychange", () => panel.takeDamage());
  // A double click on the photo before must not accept this one unseen.
  await Promise.all([loaded, pause(500)]);
  byId("accept").disabled = !plain.levels.length;
}
