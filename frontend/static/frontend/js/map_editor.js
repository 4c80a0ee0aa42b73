// Edit the map by choosing one plot and then another. The server judges each draft.
import { call } from "./api.js";
import { element } from "./elements.js";
import { byId, showProblem } from "./page.js";

const { unit } = byId("board").dataset;
const HINTS = {
  swap: [`Choose a ${unit}, then another. They exchange treatments and stay where they are.`, `Now choose the ${unit} to swap treatments with.`],
  move: [`Choose a ${unit}, then its new place. Its label, treatment, block and scores go with it.`, `Now choose an empty place, or a ${unit} to change places with.`],
};
const { plots, version, fills } = JSON.parse(byId("content").textContent);
const [form, board] = [byId("editor"), byId("board")];
const original = new Map(plots.map((plot) => [plot.plot, JSON.stringify(plot)]));
const history = [];
let [tool, chosen, checks, saving] = ["swap", null, 0, false];

const isChanged = (plot) => JSON.stringify(plot) !== original.get(plot.plot);
const draft = () => plots.filter(isChanged);

// The rows or columns in use and, for a move, the empty ones beside them.
function places(side) {
  const used = plots.map((plot) => plot[side]);
  const spare = tool === "move" ? used.flatMap((place) => [place - 1, place + 1]).filter(Boolean) : [];
  return [...new Set([...used, ...spare])].sort((a, b) => a - b);
}

function cell(plot, row, column) {
  const button = element("button", plot ? "plot" : "empty");
  button.id = `place-${row}-${column}`;
  button.onclick = () => choose(plot, row, column);
  if (!plot) {
    button.ariaLabel = `Row ${row}, column ${column}: empty`;
    button.disabled = tool !== "move" || !chosen;
    return button;
  }
  button.append(element("span", "", plot.plot), element("b", "", `T${plot.treatment}`), element("small", "", plot.block && `Block ${plot.block}`));
  button.style.background = fills[(plot.treatment - 1) % fills.length];
  button.classList.toggle("changed", isChanged(plot));
  button.ariaPressed = plot === chosen;
  return button;
}

function draw() {
  const at = new Map(plots.map((plot) => [`${plot.row} ${plot.column}`, plot]));
  const [columns, focused] = [places("column"), document.activeElement.id];
  const cells = document.createDocumentFragment();
  for (const row of places("row")) for (const column of columns) cells.append(cell(at.get(`${row} ${column}`), row, column));
  board.style.gridTemplateColumns = `repeat(${columns.length}, minmax(max-content, 96px))`;
  board.replaceChildren(cells);
  byId(focused)?.focus({ preventScroll: true });
  byId("hint").textContent = HINTS[tool][Number(Boolean(chosen))];
  byId("undo").disabled = !history.length;
  byId("chosen").disabled = !chosen;
  byId("treatment").value = chosen?.treatment ?? "";
  byId("block").value = chosen?.block ?? "";
}

function apply(...steps) {
  history.push(steps.map(([plot]) => [plot, { ...plot }]));
  settle(steps);
}

function settle(steps) {
  for (const [plot, values] of steps) Object.assign(plot, values);
  chosen = null;
  draw();
  check();
}

function choose(plot, row, column) {
  if (!chosen || plot === chosen) {
    chosen = chosen ? null : plot;
    draw();
  } else if (tool === "swap") apply([chosen, { treatment: plot.treatment }], [plot, { treatment: chosen.treatment }]);
  else apply([chosen, { row, column }], ...(plot ? [[plot, { row: chosen.row, column: chosen.column }]] : []));
}

async function check() {
  const mine = ++checks;
  byId("save").disabled = true;
  const verdict = await call("POST", form.dataset.check, { plots: draft() }).catch((error) => ({ error }));
  if (mine !== checks) return;
  const { error, design_name, stale_paper, warnings = [], changes = [] } = verdict;
  if (design_name) byId("design").textContent = design_name;
  const calm = changes.length ? element("p", "notice", "The design holds.") : element("p", "muted", "Nothing is changed.");
  byId("verdict").replaceChildren(
    ...(error ? [element("p", "notice error", error.message)] : warnings.length ? warnings.map((line) => element("p", "notice warning", line)) : [calm]),
    element("ul", "remarks", ...changes.map((line) => element("li", "", line))),
    ...(stale_paper ? [element("p", "notice", stale_paper)] : []),
  );
  byId("confirmation").hidden = !warnings.length;
  Object.assign(form.elements.confirmed, { checked: false, required: warnings.length > 0 });
  byId("save").disabled = !changes.length;
}

for (const button of document.querySelectorAll("[data-tool]")) {
  button.onclick = () => {
    tool = button.dataset.tool;
    for (const each of document.querySelectorAll("[data-tool]")) each.ariaPressed = each === button;
    draw();
  };
}
byId("treatment").onchange = ({ target }) => apply([chosen, { treatment: Number(target.value) }]);
byId("block").onchange = ({ target }) => chosen && apply([chosen, { block: target.value.trim() }]);
byId("undo").onclick = () => settle(history.pop());
addEventListener("keydown", ({ key, target }) => key.toLowerCase() === "z" && !target.matches("input, select") && byId("undo").click());
addEventListener("beforeunload", (event) => !saving && draft().length && event.preventDefault());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { confirmed, reason } = form.elements;
  saving = byId("save").disabled = true;
  try {
    await call("PATCH", form.dataset.url, { plots: draft(), version, confirmed: confirmed.checked, reason: reason?.value });
    location.assign(form.dataset.then);
  } catch (error) {
    showProblem(error.message);
    saving = byId("save").disabled = false;
  }
});
draw();
check();
