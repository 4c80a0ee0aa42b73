// The rating app. It shows what the device has, and syncs behind that. The address is
// /rate/#12,13 for assessments 12 and 13 in one walk.
import { currentAccount } from "./database.js";
import { button, byId, h, hasMouse, showProblem } from "./dom.js";
import { Grid } from "./grid.js";
import { dayName, daysAfter, home } from "./home.js";
import { Ledger } from "./ledger.js";
import { Sheet } from "./sheet.js";
import { showStatus, signInUrl } from "./status.js";
import { Sync } from "./sync.js";
import { Walk } from "./walk.js";

const VIEWS = { walk: Walk, grid: Grid };
const main = byId("view");
const account = currentAccount();
const chosen = () => location.hash.match(/\d+/g)?.map(Number) ?? [];
const trialIn = (index) => index?.find(({ id }) => id === chosen()[0])?.trial;
let ledger,
  sync,
  open,
  routes = 0,
  fetched = false;

function present(sheet, name) {
  const { kit, assessments } = sheet;
  const view = new VIEWS[name](sheet);
  const cells = sheet.rows(kit.units).flat();
  const progress = h("progress", { max: cells.length });
  const tally = h("span", { id: "tally" });
  const done = h(
    "p.notice",
    { role: "status" },
    "Everything here is rated. ",
    h("a", { href: "#" }, "What else is due?"),
  );
  const other = name === "walk" ? "grid" : "walk";
  const change = button(
    other === "grid" ? "Grid" : "One by one",
    () => {
      view.leave?.();
      sheet.remember({ view: other });
      present(sheet, other);
    },
    ".quiet",
  );
  const [{ date }] = assessments;
  const day = h("a.back", { href: `/trials/${kit.id}/` }, "Back to the trial");
  const count = () => {
    progress.value = cells.filter((cell) => sheet.scoreAt(cell)).length;
    tally.textContent = `${progress.value} of ${cells.length} rated`;
    done.hidden = progress.value < cells.length;
  };
  main.className = `as-${name}`;
  main.replaceChildren(h("div.progress", null, day, progress, tally, change), done, view.element);
  // Rating another day's assessment by mistake is easy, so its date stands out.
  const isToday = date === new Date().toLocaleDateString("sv", { timeZone: kit.time_zone });
  const when = h(
    `small${isToday ? "" : ".other-day"}`,
    null,
    `${isToday ? "Today" : dayName(date)} · ${daysAfter(assessments[0])}`,
  );
  byId("place").replaceChildren(kit.title, when);
  open = { sheet, view, count };
  view.start();
  count();
}

function show(element) {
  open = null;
  byId("place").textContent = "Phytoscore";
  main.className = "narrow";
  main.replaceChildren(element);
}

async function route() {
  const mine = ++routes;
  const { database } = ledger;
  if (!chosen().length) return home(ledger).then((page) => mine === routes && show(page));
  const trial = trialIn(await database.get("index"));
  const [kit, habits] = await Promise.all([
    database.get(`kit:${trial}`),
    database.get(`habits:${trial}`),
  ]);
  const assessments = kit?.assessments.filter(({ id }) => chosen().includes(id)) ?? [];
  if (mine !== routes) return;
  if (!assessments.length) {
    const absent = fetched
      ? "That assessment is not one that you can rate, or its trial is signed."
      : "Fetching the trial…";
    const text = sync.trouble
      ? `This assessment is not on this device yet. ${sync.trouble.message}`
      : absent;
    return show(h("p.card", null, text, " ", h("a", { href: "#" }, "All assessments")));
  }
  // Even for the sheet on show, since a route that was overtaken may have loaded another's.
  await ledger.load(assessments.map(({ id }) => id));
  const state = JSON.stringify([{ ...kit, assessments }]);
  if (mine !== routes || open?.sheet.state === state) return;
  open?.view.leave?.();
  const sheet = Object.assign(new Sheet(ledger, kit, assessments, habits ?? { drafts: {} }), {
    state,
  });
  present(sheet, sheet.habits.view ?? (hasMouse() && innerWidth >= 800 ? "grid" : "walk"));
}

function refresh() {
  // Someone has signed in or out in another tab.
  if (currentAccount() !== account) location.reload();
  else sync.refresh();
}

async function start() {
  document.body.dataset.user = parseInt(account);
  ledger = await Ledger.open(account);
  sync = Object.assign(new Sync(ledger), { wanted: trialIn });
  showStatus(ledger, sync);
  ledger.addEventListener("change", () => {
    open?.view.paint();
    open?.count();
  });
  sync.addEventListener("fetched", () => {
    fetched = true;
    route();
  });
  sync.addEventListener("change", () => {
    if (currentAccount() !== account) location.reload();
    else if (!open && sync.trouble) route();
  });
  addEventListener("hashchange", () => {
    fetched = false;
    open?.view.leave?.();
    route();
    refresh();
  });
  addEventListener("online", refresh);
  addEventListener("focus", () => open?.sheet.takeInDrafts().then(() => open?.view.paint()));
  document.addEventListener("visibilitychange", () =>
    document.hidden ? open?.view.leave?.() : refresh(),
  );
  document.addEventListener(
    "keydown",
    (event) => document.querySelector("dialog") || open?.view.key(event),
  );
  navigator.storage?.persist?.();
  await route();
  refresh();
}

async function keepForOffline() {
  const registration = await navigator.serviceWorker.register("/rating-worker.js");
  registration.update().catch(() => {});
}

const linked = location.pathname.match(/^\/assessments\/(\d+)/);
if (linked) history.replaceState(null, "", `/rate/#${linked[1]}`);
keepForOffline().catch(() => {
  if (navigator.serviceWorker?.controller) return;
  const text =
    "This page will not open again without a connection. The device may not trust the server’s certificate: scan the server’s QR code to install it.";
  main.before(h("p.notice.warning", null, text));
});
if (account)
  start().catch((error) =>
    showProblem(
      `This browser cannot keep scores. Leave private browsing, or free some space. (${error})`,
    ),
  );
else
  show(
    h(
      "div.card",
      null,
      h("h1", null, "Rate plots"),
      h("p", null, "Sign in once, with a connection. After that you can rate without one."),
      h("a.button.primary", { href: signInUrl() }, "Sign in"),
    ),
  );
