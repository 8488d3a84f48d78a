// Keeps a page current. The server renders everything; this puts its HTML, or its log lines, in place.
//
//   data-part     is replaced when the page is fetched again
//   data-refresh  has that happen every few seconds
//   data-filter   is a form, and data-swap a link, that fetch it with another query
//   data-live     names a stream of events
// @ts-check

/** @typedef {{time: string, service: string, replica: number, node?: string, stream: string, text: string}} LogLine */
/** @typedef {{createHTML(text: string): string}} Policy */

const refreshMilliseconds = 5000;
const keptLines = 3000;
const colours = 8;

/** @type {Policy} */
const asItIs = { createHTML: (text) => text };
/** @type {Policy} */
const policy = Reflect.get(window, "trustedTypes")?.createPolicy("shc", asItIs) ?? asItIs;

/** @param {string} html What the server rendered. */
const parse = (html) => new DOMParser().parseFromString(policy.createHTML(html), "text/html");

/**
 * The blocks that the visitor has folded or unfolded, which stay so.
 * @type {WeakSet<Element>}
 */
const toggled = new WeakSet();

/**
 * Changes a node to be like another, so that focus, scrolling and a selection survive.
 * @param {ChildNode} shown
 * @param {ChildNode} next
 */
function morph(shown, next) {
  if (shown.isEqualNode(next)) return;
  if (!(shown instanceof Element && next instanceof Element) || shown.tagName !== next.tagName || shown.id !== next.id || shown.matches("input")) {
    shown.replaceWith(next);
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" && toggled.has(shown)) continue;
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
  const [old, fresh] = [[...shown.childNodes], [...next.childNodes]];
  fresh.forEach((child, i) => (old[i] ? morph(old[i], child) : shown.append(child)));
  for (const child of old.slice(fresh.length)) child.remove();
}

/** @param {Iterable<Element>} parts */
function replace(parts) {
  for (const part of [...parts]) {
    const shown = document.getElementById(part.id);
    if (shown) morph(shown, part);
  }
}

/** A row must not change under a question about it. */
const asking = () => document.querySelector("dialog[open]") !== null;

/** @type {(() => void) | undefined} */
let afterAsking;
document.querySelector("dialog")?.addEventListener("close", ({ target }) => {
  if (target instanceof HTMLDialogElement && !target.returnValue) afterAsking?.();
  afterAsking = undefined;
});

/** @type {AbortController | undefined} */
let loading;

/**
 * Fetches the page with another query, or the same. It reports whether that came about.
 * @param {string} address
 * @param {boolean} wanted False if nobody asked, so that a failure is not worth showing.
 */
async function load(address, wanted) {
  loading?.abort();
  const { signal } = (loading = new AbortController());
  try {
    const reply = await fetch(address, { signal });
    const page = parse(await reply.text());
    if (reply.redirected || (wanted && !reply.ok)) location.assign(address);
    if (reply.redirected || !reply.ok || asking()) return false;
    history.replaceState(null, "", address);
    if (wanted) source?.close(); // its events are about the old query
    replace(page.querySelectorAll("[data-part]"));
    return true;
  } catch {
    if (wanted && !signal.aborted) location.assign(address);
    return false;
  } finally {
    if (!signal.aborted) loading = undefined;
  }
}

/** @type {EventSource | undefined} */
let source;
/** @type {Log | undefined} */
let log;

function follow() {
  source?.close();
  const live = /** @type {HTMLElement | null} */ (document.querySelector("[data-live]"));
  log?.drop();
  if (!live || document.hidden) return; // a browser has only six connections to a server
  const own = (source = new EventSource(live.dataset.live ?? ""));
  const say = (/** @type {string} */ text) => live.querySelector(":scope > .note")?.replaceChildren(text);
  const again = () => setTimeout(() => source === own && follow(), refreshMilliseconds);
  const box = document.getElementById("log");
  log = box ? new Log(box) : undefined;
  own.addEventListener("begin", () => (say(""), log?.resume()));
  own.addEventListener("parts", (event) => {
    const draw = () => replace(parse(JSON.parse(event.data)).body.children);
    if (asking()) afterAsking = draw;
    else draw();
  });
  own.addEventListener("line", (event) => log?.add(JSON.parse(event.data)));
  own.addEventListener("end", (event) => {
    own.close();
    const failure = JSON.parse(event.data);
    say(failure || (log ? "No container is running. The log goes on when one is." : ""));
    if (log && !failure) again();
  });
  own.addEventListener("error", () => {
    say("The connection is lost. Trying again…");
    if (own.readyState === EventSource.CLOSED) load(location.href, false).then(again);
  });
}

/** Log shows lines in the order of their times, and follows them unless the visitor has scrolled up. */
class Log {
  /** @type {LogLine[]} */
  #waiting = [];
  #since = 0;
  #search = new URLSearchParams(location.search).get("search")?.trim() ?? "";

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  /** Forgets the lines that are yet to be drawn. */
  drop() {
    this.#waiting = [];
  }

  /** A stream starts with past lines, which an earlier one may have shown. */
  resume() {
    this.#since = Log.#timeOf(this.box.lastElementChild);
  }

  /** @param {Element | null} row */
  static #timeOf = (row) => Number(row?.getAttribute("data-time") ?? 0);

  /** @param {LogLine} line */
  add(line) {
    if (Date.parse(line.time) > this.#since && this.#waiting.push(line) === 1) setTimeout(() => this.#draw(), 50);
  }

  #draw() {
    const { box } = this;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 30;
    const lines = this.#waiting.splice(0).sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
    let before = box.lastElementChild;
    /** @type {Element | null} */
    let after = null;
    for (const line of lines.slice(-keptLines).reverse()) {
      for (; before && Log.#timeOf(before) > Date.parse(line.time); before = before.previousElementSibling) after = before;
      after = box.insertBefore(this.#row(line), after);
    }
    for (let extra = box.childElementCount - keptLines; extra > 0; extra--) box.firstElementChild?.remove();
    if (atEnd) box.scrollTop = box.scrollHeight;
  }

  /** @param {LogLine} line */
  #row(line) {
    const at = new Date(line.time);
    const colour = [...line.service].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % colours;
    const row = Object.assign(document.createElement("div"), { className: line.stream });
    row.dataset.time = String(at.getTime());
    row.append(
      Object.assign(document.createElement("time"), { textContent: at.toTimeString().slice(0, 8), title: line.time }),
      Object.assign(document.createElement("b"), { textContent: `${line.service}.${line.replica}`, className: `colour${colour}`, title: line.node ?? "" }),
    );
    const pieces = this.#search ? line.text.split(new RegExp(`(${RegExp.escape(this.#search)})`, "i")) : [line.text];
    row.append(...pieces.map((text, i) => (i % 2 ? Object.assign(document.createElement("mark"), { textContent: text }) : text)));
    return row;
  }
}

/** @param {HTMLAnchorElement} link */
async function swap(link) {
  const step = document.getElementById("inspector")?.dataset.step;
  const opens = !link.closest("#inspector");
  if (!(await load(link.href, true))) return;
  follow();
  if (opens) document.getElementById("inspector")?.focus({ preventScroll: true });
  else if (link.id === "close") document.getElementById(`step${step}`)?.focus();
}

document.addEventListener("click", (event) => {
  const target = event.target instanceof Element ? event.target.closest("a, summary") : null;
  if (target instanceof HTMLAnchorElement && "swap" in target.dataset && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    swap(target);
  } else if (target?.parentElement instanceof HTMLDetailsElement) {
    toggled.add(target.parentElement);
  }
});

document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key === "Escape" && !asking()) document.getElementById("close")?.click();
  if (event.key === "/" && !typing) {
    const search = /** @type {HTMLElement | null} */ (document.querySelector('[type="search"]'));
    search?.focus();
    if (search) event.preventDefault();
  }
});

for (const form of /** @type {NodeListOf<HTMLFormElement>} */ (document.querySelectorAll("[data-filter]"))) {
  /** @type {ReturnType<typeof setTimeout>} */
  let pause;
  const filter = async () => {
    const query = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
    if (await load(`?${query}`, true)) follow();
  };
  form.addEventListener("input", () => (clearTimeout(pause), (pause = setTimeout(filter, 150))));
}

if (document.querySelector("[data-refresh]")) {
  setInterval(() => document.hidden || loading || asking() || load(location.href, false), refreshMilliseconds);
}

document.addEventListener("visibilitychange", follow);
follow();
