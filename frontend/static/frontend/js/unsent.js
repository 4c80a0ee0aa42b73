// Sends what other pages could not, and lists it until it has arrived.
import { Annotations } from "./annotations.js";
import { Draft } from "./drafts.js";
import { PhotoEdits } from "./editor/edits.js";
import { Outbox } from "./outbox.js";
import { currentAccount } from "./rating/database.js";
import { Ledger } from "./rating/ledger.js";
import { Sync } from "./rating/sync.js";

const SENDERS = {
  marks: (draft) => new Outbox(draft).send(),
  plants: (draft) => new PhotoEdits({}, draft).resume(),
  outlines: (draft) => new Annotations({}, draft, "outlines").resume(),
  strokes: (draft) => new Annotations({}, draft, "strokes").resume(),
};
// Drafts of scores are left by earlier releases, and the ledger takes them over.
const drafts = () => Draft.ofOtherPages().filter(({ about }) => about.kind in SENDERS);
let ledger;

function list() {
  const pages = new Map(drafts().map(({ about }) => [about.page, about.title]));
  for (const { assessment, about } of ledger?.waiting ?? [])
    pages.set(`/rate/#${assessment}`, about);
  const links = [...pages].map(([href, textContent]) =>
    Object.assign(document.createElement("a"), { href, textContent }),
  );
  const notice = document.getElementById("unsent");
  notice.replaceChildren(
    "Not sent yet, and kept in this browser:",
    ...links.flatMap((a) => [" ", a]),
  );
  notice.hidden = !links.length;
}

async function sendScores(account) {
  ledger = await Ledger.open(account);
  ledger.addEventListener("change", list);
  list();
  if (ledger.waiting.length) new Sync(ledger).run();
}

for (const draft of drafts()) {
  navigator.locks
    .request(draft.key, () => SENDERS[draft.about.kind](draft))
    .finally(() => {
      list();
      document.getElementById("unsent").dispatchEvent(new Event("sent"));
    });
}
if (currentAccount()?.startsWith(`${document.body.dataset.user}-`)) sendScores(currentAccount());
addEventListener("storage", list);
list();
