// A link to a row that is on another page of the table goes to that page.

function follow() {
  const row = decodeURIComponent(location.hash.slice(1));
  const query = `?${new URLSearchParams({ at: row })}`;
  if (row && !document.getElementById(row) && location.search !== query) {
    location.replace(query + location.hash);
  }
}

addEventListener("hashchange", follow);
follow();
