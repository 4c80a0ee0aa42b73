// Lost plants: the job's progress, and keys for the review. A key presses the first button that has it.
import { followJob } from "./job.js";
import { byId } from "./page.js";

// The losses of each decision made on this page.
const decisions = [];

document.addEventListener("click", ({ target }) => {
  const body = target.closest("button[data-key]")?.dataset.body;
  if (body) decisions.push(JSON.parse(body).losses);
});

function lastUndo() {
  while (decisions.length) {
    const losses = decisions.pop().filter((id) => byId(`loss-${id}`)?.querySelector(".undo"));
    byId("undo").dataset.body = JSON.stringify({ losses, decision: "undecided" });
    if (losses.length) return byId("undo");
  }
  return [...document.querySelectorAll(".undo")].at(-1);
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (document.querySelector("[data-call]:disabled")) return;
  const key = event.key.toLowerCase();
  const keyed = [...document.querySelectorAll("[data-key]")];
  const button = key === "u" ? lastUndo() : keyed.find((each) => each.dataset.key.toLowerCase() === key);
  if (!button) return;
  event.preventDefault();
  button.click();
});

// The plant that the keys act on stays in view.
new MutationObserver(() => document.querySelector(".current")?.scrollIntoView({ block: "nearest" })).observe(
  document.querySelector("main"),
  { childList: true },
);

followJob((job) => `Compared ${job.done} of ${job.total} photos`);
