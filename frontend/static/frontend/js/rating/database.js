// One person's IndexedDB database.

export const result = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

// Who last signed in here and has not signed out. The server sets it.
export const currentAccount = () =>
  document.cookie.match(/(?:^|; )phytoscore_account=([\d-]+)/)?.[1];

export class Database {
  constructor(account) {
    this.name = `phytoscore-rating-${account}`;
  }

  #open() {
    const request = indexedDB.open(this.name, 1);
    request.onupgradeneeded = () => {
      request.result.createObjectStore("outbox", { keyPath: "id" });
      for (const name of ["files", "sent", "kept"]) request.result.createObjectStore(name);
    };
    return result(request);
  }

  // Runs `work` with the named stores in one transaction, and waits until that is on disk.
  async change(names, work, mode = "readwrite") {
    const begin = async () =>
      (await this.opened).transaction(names, mode, { durability: "strict" });
    this.opened ??= this.#open();
    // Safari closes the connection of a page that has been in the background.
    const transaction = await begin().catch(() => {
      this.opened = this.#open();
      return begin();
    });
    const committed = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const stores = names.map((name) => transaction.objectStore(name));
    return (await Promise.all([work(...stores), committed]))[0];
  }

  read(names, work) {
    return this.change(names, work, "readonly");
  }

  get(key, name = "kept") {
    return this.read([name], (store) => result(store.get(key)));
  }

  put(key, value) {
    return this.change(["kept"], (store) => store.put(value, key));
  }

  // Lets `change` alter what is kept, or else `blank`, with no other tab in between. Gives that.
  revise(key, blank, change) {
    return this.change(["kept"], async (store) => {
      const value = (await result(store.get(key))) ?? blank;
      change(value);
      store.put(value, key);
      return value;
    });
  }
}
