// A day's photos: matching them to plots, and following the job that scores them.
import { call } from "./api.js";
import { followJob, inStages } from "./job.js";
import { ask, byId, renew, showProblem } from "./page.js";
import { acceptUploads, sha256 } from "./upload.js";

async function isThere(file, name) {
  const namesakes = JSON.parse(byId("uploaded").textContent).filter(([own]) => own === name);
  const hash = namesakes.length && (await sha256(file));
  return namesakes.some(([, own]) => own === hash);
}

acceptUploads(async ({ file, name, zone, request }) => {
  if (await isThere(file, name)) return;
  const form = new FormData();
  form.append("photo", file);
  form.append("name", name);
  await request("POST", zone.dataset.url, form);
});

async function change(item, question, request) {
  const wasAccepted = ["accepted", "changed"].includes(item.dataset.state);
  const reason = wasAccepted ? await ask(question) : "";
  showProblem(null);
  if (reason !== null) await request(reason).catch((error) => showProblem(error.message));
  await renew();
}

document.addEventListener("change", ({ target }) => {
  const item = target.closest("#photos li");
  if (!item || target.value === target.defaultValue) return;
  const plot = target.value.trim();
  target.defaultValue = target.value;
  change(item, "This photo has given a score. Why does its plot change?", (reason) =>
    call("PUT", item.dataset.url, { plot, reason }),
  );
});

document.addEventListener("click", ({ target }) => {
  const item = target.closest("#photos button")?.closest("li");
  if (!item || !confirm(`Remove ${item.dataset.name} from the trial?`)) return;
  change(item, "This photo has given a score. Why is it removed?", (reason) =>
    call("DELETE", `${item.dataset.url}?${new URLSearchParams({ reason })}`),
  );
});

followJob((job) => (byId("stages") ? inStages(job) : `Scored ${job.done} of ${job.total} photos`));
