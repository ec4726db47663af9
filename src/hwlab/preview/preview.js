// Keeps the page of `hwlab preview` up to date, and shows the build's progress and faults over it.
// It assumes nothing about the page, since a report may have templates of its own.
(() => {
  "use strict";

  const STYLE = `
    :host { all: initial; position: fixed; inset: auto 0 0; z-index: 2147483647; pointer-events: none; }
    @media print { :host { display: none; } }
    section { pointer-events: auto; box-sizing: border-box; padding: 0.6em 1em; overflow: auto; overflow-wrap: anywhere;
      font: 14px/1.4 system-ui, sans-serif; }
    section[hidden] { display: none; }
    #work { width: fit-content; max-width: calc(100% - 2em); max-height: 30vh; margin: 0 1em 1em auto;
      border-radius: 6px; background: #14457a; color: #fff; animation: appear 0.7s step-end; }
    @keyframes appear { from { opacity: 0; } }
    label { display: flex; justify-content: space-between; align-items: center; gap: 0.8em; }
    label span { flex: 1; }
    progress { width: 8em; flex: none; }
    #trouble { max-height: 45vh; border-top: 3px solid #a30000; background: #fff3f1; color: #000;
      box-shadow: 0 -2px 12px #0003; }
    summary { color: #a30000; font-weight: bold; cursor: pointer; }
    pre { margin: 0.6em 0 0; white-space: pre-wrap; font: 13px/1.4 ui-monospace, monospace; }
    p { margin: 0.6em 0 0; }
    a { color: #14457a; }`;

  const query = location.search === "?draft" ? "?draft" : "";
  const address = (path) => location.origin + path; // a template's <base> must not redirect it

  // Text is only ever appended as text, so nothing in a message is taken for HTML.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The banner

  const work = element("section", { id: "work", role: "status", hidden: true });
  const trouble = element("section", { id: "trouble", role: "alert", hidden: true });
  const banner = element("hwlab-preview", {});
  banner.attachShadow({ mode: "open" }).append(element("style", {}, STYLE), work, trouble);
  let troubleShown = "";

  function showWork({ building, steps }) {
    const bars = steps.map(([name, share]) => {
      const bar = element("progress", share > 0 ? { value: share } : {});
      return element("label", {}, element("span", {}, name), share > 0 ? `${Math.floor(100 * share)}%` : "", bar);
    });
    work.replaceChildren("Building…", ...bars);
    work.hidden = !building;
  }

  function showTrouble({ fault, falseClaims, outdated, hasDraft, lenient }) {
    const summary = JSON.stringify([fault, falseClaims, outdated, hasDraft]);
    if (summary === troubleShown) return; // it stays folded or scrolled as the reader left it
    troubleShown = summary;
    const claims = `${falseClaims.length} false claim${falseClaims.length === 1 ? "" : "s"}.`;
    const title = (fault ? "The build failed." : claims) + (outdated ? " This page is an earlier version." : "");
    const messages = [fault, ...falseClaims].filter(Boolean).map((message) => element("pre", {}, message));
    const details = element("details", { open: Boolean(fault) || !lenient }, element("summary", {}, title), ...messages);
    if (hasDraft) {
      details.append(element("p", {}, element("a", { href: address("/?draft") }, "Show the draft, with the claims marked")));
    }
    trouble.replaceChildren(details);
    trouble.hidden = !messages.length;
    // The end of the report must be able to scroll clear of the banner.
    document.documentElement.style.paddingBottom = trouble.hidden ? "" : `${trouble.offsetHeight}px`;
  }

  function showStopped() {
    troubleShown = "";
    trouble.replaceChildren("The preview has stopped, so this page no longer follows the sources.");
    trouble.hidden = false;
    work.hidden = true;
  }

  // The page

  function takeVersion(page) {
    const script = page.querySelector("script[data-hwlab-version]");
    script.remove();
    return script.dataset.hwlabVersion;
  }

  // Make `old` equal to `fresh`. What is unchanged stays in place, so the browser keeps it where it is on the screen.
  function patch(old, fresh) {
    if (!old.cloneNode(false).isEqualNode(fresh.cloneNode(false))) return old.replaceWith(fresh);
    const before = [...old.childNodes];
    const after = [...fresh.childNodes];
    while (before.length && after.length && before.at(-1).isEqualNode(after.at(-1))) {
      before.pop();
      after.pop();
    }
    const tail = old.childNodes[before.length] ?? null;
    const shared = Math.min(before.length, after.length);
    for (let index = 0; index < shared; index++) {
      if (!before[index].isEqualNode(after[index])) patch(before[index], after[index]);
    }
    for (const node of before.slice(shared)) node.remove();
    for (const node of after.slice(shared)) old.insertBefore(node, tail);
  }

  let version = takeVersion(document);

  async function showVersion() {
    const response = await fetch(address(`/${query}`));
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    version = takeVersion(fresh);
    if (fresh.scripts.length || document.scripts.length) return location.reload(); // a template's scripts must run anew
    patch(document.head, fresh.head);
    patch(document.body, fresh.body);
  }

  // One status at a time, and only the newest: the banner never speaks of another page than the one under it.
  let newest = null;
  let queue = Promise.resolve();

  async function follow() {
    const status = newest;
    if (!status) return showStopped();
    if (status.version !== version) await showVersion();
    showWork(status);
    showTrouble(status);
  }

  function hear(status) {
    newest = status;
    queue = queue.then(follow).catch(showStopped);
  }

  document.documentElement.append(banner);
  const statuses = new EventSource(address(`/status${query}`));
  statuses.onmessage = (event) => hear(JSON.parse(event.data));
  statuses.onerror = () => hear(null);
})();
