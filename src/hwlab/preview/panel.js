
// What lies over the page: the switch to the PDF, the running steps, faults, notes, and the place under the pointer.

const STYLE = `
  :host { all: initial; position: fixed; inset: 0; z-index: 2147483647; pointer-events: none;
    display: flex; flex-direction: column; justify-content: end; font: 13px/1.4 system-ui, sans-serif;
    --paper: #fff; --ink: #111; --link: #14457a; --red: #a30000; --blush: #fff3f1; --cream: #fffbe8; }
  @media (prefers-color-scheme: dark) {
    :host { color-scheme: dark; --paper: #26282c; --ink: #eee; --link: #9cc4f2; --red: #ff9c90; --blush: #3a2320; --cream: #35311c; }
  }
  @media print { :host { display: none; } }
  [hidden] { display: none !important; }
  section, nav, iframe, #place { pointer-events: auto; box-sizing: border-box; position: relative; color: var(--ink); }
  section { padding: 0.6em 1em; overflow: auto; overflow-wrap: anywhere; flex: none; }
  iframe { flex: 1; min-height: 0; width: 100%; border: 0; background: var(--paper); }
  nav { display: flex; flex-wrap: wrap; align-items: center; gap: 0.3em 0.8em; padding: 0.3em 1em;
    background: var(--paper); border-top: 1px solid #8886; }
  #pdf-state { flex: 1; }
  button, select { font: inherit; }
  button { padding: 0.15em 0.8em; border: 1px solid #888; border-radius: 4px; background: none; color: inherit; cursor: pointer; }
  button[aria-pressed="true"] { background: #14457a; border-color: #14457a; color: #fff; }
  #work { width: fit-content; max-width: calc(100% - 2em); max-height: 30vh; margin: 0 1em 0.6em auto;
    border-radius: 6px; background: #14457a; color: #fff; animation: appear 0.7s step-end; }
  #work a { color: inherit; }
  @keyframes appear { from { opacity: 0; } }
  label { display: flex; align-items: center; gap: 0.8em; }
  #work label span { flex: 1; }
  progress { width: 8em; flex: none; }
  #trouble { max-height: 45vh; border-top: 3px solid var(--red); background: var(--blush); }
  #trouble summary { color: var(--red); }
  #notes, #resumed { max-height: 25vh; padding-block: 0.3em; border-top: 1px solid #b90; background: var(--cream); }
  summary { font-weight: bold; cursor: pointer; }
  pre { margin: 0.5em 0 0; white-space: pre-wrap; font: 13px/1.4 ui-monospace, monospace; }
  p { margin: 0.6em 0 0; }
  a { color: var(--link); }
  #place { position: absolute; right: 0.5em; padding: 0 0.5em; border: 1px solid #8886; border-radius: 4px; background: var(--paper); }`;

// Each makes the address that opens a file, whose path is escaped and starts with a slash.
const EDITORS = {
  "VS Code": (path, line) => `vscode://file${path}:${line}`,
  VSCodium: (path, line) => `vscodium://file${path}:${line}`,
  Cursor: (path, line) => `cursor://file${path}:${line}`,
  Positron: (path, line) => `positron://file${path}:${line}`,
  Zed: (path, line) => `zed://file${path}:${line}`,
  PyCharm: (path, line) => `pycharm://open?file=${path}&line=${line}`,
};

const address = (path) => location.origin + path; // a template's <base> must not redirect it
const counted = (list, noun) => `${list.length} ${noun}${list.length === 1 ? "" : "s"}`;

// Text is only ever appended as text, so nothing in a message is taken for HTML.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const viewer = element("iframe", { title: "The PDF", hidden: true });
const chip = element("div", { id: "place", hidden: true });
const work = element("section", { id: "work", role: "status", hidden: true });
const trouble = element("section", { id: "trouble", role: "alert", hidden: true });
const notes = element("section", { id: "notes", hidden: true });
const resumed = element("section", { id: "resumed", hidden: true }, "A resumed draft: slow cells were not run again. When you stop saving, all run from the top.");
const pdfState = element("span", { id: "pdf-state" });
const views = ["Page", "PDF"].map((name) => element("button", { id: `show-${name.toLowerCase()}`, onclick: () => showView(name === "PDF") }, name));
const editor = element("select", {}, ...Object.keys(EDITORS).map((name) => element("option", {}, name)));
const bar = element("nav", {}, ...views, pdfState, element("label", {}, "Open places in", editor));
const panel = element("hwlab-preview", {});
panel.attachShadow({ mode: "open" }).append(element("style", {}, STYLE), viewer, chip, work, trouble, notes, resumed, bar);

let shownStatus = null;
const drawn = new Map(); // what each section shows, so that it stays folded or scrolled as the reader left it

// A cookie, since the port differs from one preview to the next.
editor.value = decodeURIComponent(/hwlab-editor=([^;]*)/.exec(document.cookie)?.[1] ?? "") || "VS Code";
editor.onchange = () => {
  document.cookie = `hwlab-editor=${encodeURIComponent(editor.value)}; max-age=31536000; samesite=strict`;
  drawn.clear();
  if (shownStatus) showStatus(shownStatus);
};

function placeLink({ file, line, cell }, shown = file) {
  const whole = /^(\/|\w:)/.test(file) ? file : `${shownStatus.folder}/${file}`;
  const path = whole.replace(/^\/?/, "/").split("/").map(encodeURIComponent).join("/").replace(/^(\/\w)%3A/, "$1:");
  const name = cell ? `${shown}, cell ${cell}, line ${line}` : line ? `${shown}:${line}` : shown;
  const open = EDITORS[editor.value] ?? EDITORS["VS Code"];
  return element("a", { href: open(path, cell ? 1 : line || 1), title: `Open in ${editor.value}` }, name);
}

function message({ where, message, hint }) {
  return element("pre", {}, ...(where.file ? [placeLink(where), ": "] : []), hint ? `${message}; ${hint}` : message);
}

function draw(section, subject, children) {
  if (drawn.get(section) === JSON.stringify(subject)) return;
  drawn.set(section, JSON.stringify(subject));
  section.replaceChildren(...children());
}

function showWork({ building, steps }) {
  const bars = steps.map(({ label, share, cell }) => {
    const name = element("span", {}, cell.file ? placeLink(cell) : label);
    return element("label", {}, name, share > 0 ? `${Math.floor(100 * share)}%` : "", element("progress", share > 0 ? { value: share } : {}));
  });
  draw(work, steps, () => [steps.length ? "Running…" : "Building…", ...bars]);
  work.hidden = !building && !steps.length;
}

function showTrouble({ faults, falseClaims, outdated, lenient, version, draftVersion }) {
  const hasDraft = !wantsDraft && version !== draftVersion;
  draw(trouble, [faults, falseClaims, outdated, hasDraft], () => {
    const what = faults.length ? "The build failed." : `${counted(falseClaims, "false claim")}.`;
    const title = element("summary", {}, what, outdated || hasDraft ? " This page is an earlier version." : "");
    const details = element("details", { open: faults.length > 0 || !lenient }, title, ...[...faults, ...falseClaims].map(message));
    if (hasDraft) details.append(element("p", {}, element("a", { href: address("/?draft") }, "Show the draft, with the claims marked")));
    return [details];
  });
  trouble.hidden = !faults.length && !falseClaims.length;
}

function showNotes(status) {
  const open = notes.querySelector("details")?.open ?? true;
  const list = () => [element("details", { open }, element("summary", {}, counted(status.notes, "note")), ...status.notes.map(message))];
  draw(notes, status.notes, list);
  notes.hidden = !status.notes.length;
}

function showPdf({ pdf, faults }) {
  const behind = faults.length ? "The PDF is an earlier version." : "The PDF is catching up…";
  const upToDate = pdf.stamp ? `The PDF is up to date, but not for handing in. ${pdf.stamp}` : "The PDF is up to date.";
  pdfState.textContent = !pdf.version ? "There is no PDF yet." : pdf.current ? upToDate : behind;
  if (!viewer.hidden && pdf.version && viewer.dataset.version !== pdf.version) {
    viewer.dataset.version = pdf.version;
    viewer.contentWindow.location.replace(address(`/report.pdf?${pdf.version}`)); // `src` would add to the history
  }
}

function showView(isPdf) {
  viewer.hidden = !isPdf;
  chip.hidden = true;
  views.forEach((button, at) => button.setAttribute("aria-pressed", String(isPdf === (at === 1))));
  if (shownStatus) showPdf(shownStatus);
}

function showStatus(status) {
  shownStatus = status;
  resumed.hidden = !status.resumed;
  for (const show of [showWork, showTrouble, showNotes, showPdf]) show(status);
}

function showStopped() {
  drawn.clear();
  trouble.replaceChildren("The preview has stopped, so this page no longer follows the sources.");
  trouble.hidden = false;
  work.hidden = true;
  pdfState.textContent = "";
}

// The place follows the pointer, until a click holds it, so that the way to its link may lead over other things.
let pointed = null;
let held = false;

function showPlace(found) {
  pointed = found;
  chip.hidden = !found?.element.isConnected || !shownStatus || !viewer.hidden;
  if (chip.hidden) return;
  draw(chip, found.place, () => [placeLink(found.place, found.place.file.split("/").pop())]);
  chip.style.top = `${Math.max(found.element.getBoundingClientRect().top, 0)}px`;
}

function forgetPlace() {
  held = false;
  showPlace(null);
}

function point({ type, target }) {
  if (target === panel || (type !== "click" && held)) return;
  const found = placeOf(target);
  if (type === "click") held = Boolean(found) && !(held && found.element === pointed.element);
  if (found || type === "click") showPlace(found);
}

for (const type of ["click", "pointerover"]) document.addEventListener(type, point);
addEventListener("scroll", () => showPlace(pointed), { passive: true });

// The end of the report must be able to scroll clear of all this.
const strips = [trouble, notes, resumed, bar];
const clearance = new ResizeObserver(() => {
  document.documentElement.style.paddingBottom = `${strips.reduce((sum, strip) => sum + strip.offsetHeight, 0)}px`;
});
strips.forEach((strip) => clearance.observe(strip));
showView(false);
document.documentElement.append(panel);
