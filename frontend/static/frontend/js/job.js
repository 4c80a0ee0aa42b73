// Follows the job in the page's #job panel, and renews the page when it ends.
import { call, pause } from "./api.js";
import { byId, renew } from "./page.js";

// `describe` gives the words for a running job.
export async function followJob(describe) {
  for (;;) {
    const panel = byId("job");
    if (panel) {
      const words = panel.querySelector("[role=status]");
      try {
        const job = await call("GET", panel.dataset.url);
        Object.assign(panel.querySelector("progress"), { max: job.total, value: job.done });
        if (job.status === "running") words.textContent = describe(job);
        else if (job.status === "queued") words.textContent = job.error || "Waiting for a worker…";
        else await renew();
      } catch (error) {
        words.textContent = error.message;
      }
    }
    await pause(400);
  }
}

// For a job that works in stages, which it lists in #stages.
export function inStages(job) {
  const names = job.summary.stages ?? [];
  const reached = Math.floor((names.length * job.done) / job.total);
  byId("stages").replaceChildren(
    ...names.map((textContent, index) => {
      const className = index < reached ? "past" : index === reached ? "now" : "";
      return Object.assign(document.createElement("li"), { textContent, className });
    }),
  );
  return names.length ? `${Math.floor((100 * job.done) / job.total)} %` : "Starting…";
}
