// The pots' outlines on a survey: where they come from, and which plot each one is.
import { Annotations } from "./annotations.js";
import { call, insist, pause } from "./api.js";
import { openAtlas } from "./atlas.js";
import { Draft } from "./drafts.js";
import { showSaving } from "./editing.js";
import { layGrid } from "./grid.js";
import { OutlineEditor } from "./outlines.js";
import { byId, showProblem } from "./page.js";

const LISTED = 12;
const page = byId("pots").dataset;
const editable = "editable" in page;
const labels = JSON.parse(byId("labels").textContent);
const pots = new Annotations(JSON.parse(byId("state").textContent), Draft.own("outlines", page.url, page.key), "outlines");
let doubtful = [];

const editor = new OutlineEditor(openAtlas(), pots, {
  look: ({ plot, name }) =>
    doubtful.includes(plot)
      ? { label: `${plot}?`, kind: "doubtful" }
      : { label: plot ?? (name ? `(${name})` : "?"), kind: plot ? "linked" : "unlinked" },
  fresh: editable && ((ring) => ({ plot: null, name: "", ring })),
});

function unlinked() {
  const linked = new Set(pots.outlines.map(({ plot }) => plot));
  return labels.filter((label) => !linked.has(label));
}

const some = (names) => names.slice(0, LISTED).join(", ") + (names.length > LISTED ? ", …" : "");
const single = () => (editor.chosen.size === 1 ? [...editor.chosen][0] : null);

function tell(note) {
  byId("note").textContent = note ?? "";
  byId("note").hidden = !note;
}

function take({ outlines, note }) {
  editor.chosen.clear();
  doubtful = [];
  pots.edit(outlines);
  tell(note);
}

const attempt = (work) => async (event) => {
  showProblem(null);
  await work(event).catch((error) => showProblem(error.message));
};

// Gives an outline a plot. One that had that plot gets this one's old plot, or with `swap` off, none.
function link(index, plot, swap) {
  const old = swap ? pots.outlines[index].plot : null;
  pots.edit(
    pots.outlines.map((outline, n) => {
      if (n === index) return { ...outline, plot };
      return plot && outline.plot === plot ? { ...outline, plot: old } : outline;
    }),
  );
}

function linkByHand(first) {
  let next = Math.max(labels.indexOf(first), 0);
  const advice = () => `Click pot ${labels[next]}.`;
  editor.begin({
    advice: advice(),
    tap(index) {
      if (index === null) return;
      link(index, labels[next++]);
      next < labels.length ? editor.advise(advice()) : editor.begin(null);
    },
  });
}

function linkByLayout({ first, serpentine }) {
  let start = null;
  const ask = attempt(async (end) => {
    const order = { start, end, first: first.value.trim(), serpentine: serpentine.checked };
    take(await call("POST", page.links, { by: "layout", outlines: pots.outlines, ...order }));
  });
  editor.begin({
    advice: `Click pot ${first.value.trim() || labels[0]}, in a corner.`,
    tap(index) {
      if (index === null || index === start) return;
      if (start === null) {
        editor.choose((start = index));
        return editor.advise("Click the last pot in that row.");
      }
      editor.begin(null);
      ask(index);
    },
  });
}

const base64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), {
      onload: () => resolve(reader.result.split(",")[1] ?? ""),
      onerror: () => reject(new Error(`${file.name} could not be read.`)),
    });
    reader.readAsDataURL(file);
  });

async function importPolygons({ target }) {
  const files = [...target.files];
  target.value = "";
  const suffix = (file) => file.name.split(".").pop().toLowerCase();
  const main = files.filter((file) => !["dbf", "prj", "cpg", "shx", "qmd", "sbn", "sbx"].includes(suffix(file)));
  if (main.length !== 1) throw new Error("Choose one GeoJSON file, one zip, or one .shp with its .dbf and .prj.");
  const form = new FormData();
  form.append("file", main[0]);
  form.append("field", byId("field").value.trim());
  for (const file of files.filter((each) => ["dbf", "prj", "cpg"].includes(suffix(each)) && each.size)) {
    form.append(suffix(file), await base64(file));
  }
  take(await call("POST", page.polygons, form));
}

async function followCarrying(id) {
  const url = page.job.replace(/0$/, id);
  byId("carrying").hidden = false;
  byId("carrying").closest("details").open = true;
  byId("cancel").onclick = attempt(() => call("DELETE", url));
  let job;
  try {
    do {
      await pause(300);
      job = await insist(() => call("GET", url));
      Object.assign(byId("carrying").querySelector("progress"), { max: job.total, value: job.done });
    } while (["queued", "running"].includes(job.status));
  } finally {
    byId("carrying").hidden = true;
  }
  if (job.error) throw new Error(job.error);
  if (job.status !== "done") return;
  const { version, outlines } = await insist(() => call("GET", page.url));
  pots.version = version;
  const { note, outside } = job.summary;
  const remarks = [note];
  if (job.summary.doubtful.length) remarks.push(`Check those marked with “?”: ${some(job.summary.doubtful)}.`);
  if (outside.length) remarks.push(`Off this orthomosaic, and left out: ${some(outside)}.`);
  take({ outlines, note: remarks.join(" ") });
  doubtful = job.summary.doubtful;
  editor.render();
}

function listen() {
  const grid = byId("grid");
  grid.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.contains(document.activeElement) && document.activeElement.matches("input") && editor.task) return;
    layGrid(editor, grid, page.grid, ({ outlines, note }) => {
      const plots = new Set(outlines.map(({ plot }) => plot).filter(Boolean));
      take({ outlines: [...pots.outlines.filter(({ plot }) => !plots.has(plot)), ...outlines], note });
      grid.elements.first.value = unlinked()[0] ?? labels[0];
    });
  });
  grid.elements.first.value = unlinked()[0] ?? labels[0];
  // Done keeps a grid that is on show, and leaves once the server has it.
  byId("done").addEventListener(
    "click",
    attempt(async (event) => {
      if (byId("keep").hidden) return;
      event.preventDefault();
      byId("keep").click();
      await pots.settled();
      location.assign(byId("done").href);
    }),
  );

  byId("plot").addEventListener("change", ({ target }) => {
    const plot = target.value.trim() || null;
    const known = !plot || labels.includes(plot);
    showProblem(known ? null : `The trial has no pot “${plot}”.`);
    if (known && single() !== null) link(single(), plot, true);
  });
  const order = byId("linking").elements;
  byId("linking").addEventListener("submit", (event) => event.preventDefault());
  byId("by-hand").addEventListener("click", () => linkByHand(order.first.value.trim()));
  byId("by-layout").addEventListener("click", () => linkByLayout(order));
  byId("by-name").addEventListener(
    "click",
    attempt(async () => take(await call("POST", page.links, { by: "name", outlines: pots.outlines }))),
  );
  byId("polygons").addEventListener("change", attempt(importPolygons));
  byId("carry")?.addEventListener(
    "click",
    attempt(async () => {
      await pots.saving;
      await followCarrying((await call("POST", page.carry, { source: +byId("source").value })).id);
    }),
  );
  if (page.running && byId("carry")) attempt(followCarrying)(page.running);
  showSaving(pots);
}

editor.addEventListener("render", () => {
  const absent = unlinked();
  const count = pots.outlines.length;
  byId("count").textContent = count;
  byId("linked").textContent = `${labels.length - absent.length} of ${labels.length}`;
  byId("absent").textContent = count && absent.length ? `Pots with no outline: ${some(absent)}` : "";
  byId("geojson").hidden = !count;
  if (!editable) return;
  for (const id of ["by-hand", "by-layout", "by-name"]) byId(id).disabled = !count;
  const outline = !editor.task && pots.outlines[single()];
  byId("chosen").hidden = !outline;
  byId("plot").value = outline?.plot ?? "";
  byId("named").textContent = outline?.name ? `Its file calls it ${outline.name}.` : "";
});
pots.addEventListener("outlines", () => editor.render());
if (editable) {
  pots.resume();
  listen();
} else pots.draft.write(null);
editor.render();
