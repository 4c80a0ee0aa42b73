// What there is to rate, nearest day first.
import { button, h } from "./dom.js";

export const dayName = (date) =>
  new Date(date).toLocaleDateString("en-GB", {
    day: "numeric",
    month: "short",
    year: "numeric",
    timeZone: "UTC",
  });

// A list that an earlier release kept on the device names no application.
export const daysAfter = ({ daa, application = "A" }) =>
  `${daa} ${application === "A" ? "DAA" : `DA-${application}`}`;

let installation;
addEventListener("beforeinstallprompt", (event) => (installation = event));

function installHint() {
  if (matchMedia("(display-mode: standalone)").matches) return null;
  if (installation)
    return h(
      "p",
      null,
      button("Add to the home screen", () => installation.prompt()),
    );
  const text =
    "Add this page to your home screen from the browser’s Share or ⋮ menu. On an iPhone, do that before you rate: the icon keeps its own scores, apart from Safari’s.";
  return h("p.muted", null, text);
}

export async function home({ database }) {
  const [me, index] = await Promise.all([database.get("me"), database.get("index")]);
  const days = new Map();
  const distance = ({ date }) => Math.abs(Date.parse(date) + 432e5 - Date.now());
  for (const each of (index ?? []).sort((a, b) => distance(a) - distance(b))) {
    const key = `${each.trial} ${each.date}`;
    days.set(key, [...(days.get(key) ?? []), each]);
  }
  const cards = [...days.values()].map(async (assessments) => {
    const [{ trial, trial_title, date }] = assessments;
    const kit = await database.get(`kit:${trial}`);
    const kept = assessments.every(({ id }) => kit?.assessments.some((each) => each.id === id));
    const link = (list, name, classes = "") =>
      h(`a.button${classes}`, { href: `#${list.map(({ id }) => id)}` }, name);
    const row = (each) => {
      const progress = h(
        "small",
        null,
        `${each.rated}${kit ? ` of ${kit.units.length}` : ""} synced`,
      );
      return h(
        "li",
        null,
        h("div", null, each.title, progress),
        link([each], "Rate", assessments.length > 1 ? "" : ".primary"),
      );
    };
    return h(
      "section.card",
      null,
      h("h2", null, trial_title),
      h(
        "p.muted",
        null,
        `${dayName(date)} · ${daysAfter(assessments[0])} `,
        h(
          `span.badge${kept ? "" : ".warn"}`,
          null,
          kept ? "On this device" : "Open it once to take it along",
        ),
      ),
      h("ul.due", null, assessments.map(row)),
      assessments.length > 1 && link(assessments, "Rate all in one walk", ".primary"),
    );
  });
  const empty = index
    ? "Nothing to rate yet. A manager adds assessments, and gives you the role of rater."
    : "Your trials will show here once the server has been reached.";
  return h(
    "div.home",
    null,
    h(
      "div.heading",
      null,
      h("h1", null, "To rate"),
      h("a", { href: "/" }, me ? `${me.name} · all trials` : "All trials"),
    ),
    cards.length ? await Promise.all(cards) : h("p.card", null, empty),
    installHint(),
  );
}
