
// Follows the server. This comes after page.js and panel.js, in one script.

const wantsDraft = location.search === "?draft";
let version = document.currentScript.dataset.hwlabVersion;
let frameVersion = ""; // the page came whole, and its frame comes with the first changes
document.currentScript.remove();

async function showVersion() {
  const response = await fetch(address(`/changes?blocks=${version}&frame=${frameVersion}${wantsDraft ? "&draft" : ""}`));
  const changes = await response.json();
  if (changes.version === version) {
    frameLines = frameVersion ? frameLines : changes.lines;
  } else if (!(await applyChanges(changes))) {
    return location.reload();
  } else {
    forgetPlace();
  }
  version = frameVersion = changes.version;
}

// One status at a time, and only the newest: the panel never speaks of another page than the one under it.
let newest;
let queue = Promise.resolve();

async function follow() {
  const status = newest;
  if (!status) return showStopped();
  if ((wantsDraft ? status.draftVersion : status.version) !== frameVersion) await showVersion();
  showStatus(status);
}

function hear(status) {
  newest = status;
  queue = queue.then(follow).catch(showStopped);
}

// A browser opens only six connections to a server. So one tab listens for all, and another takes over when it closes.
const tabs = new BroadcastChannel("hwlab");
let listens = false;
tabs.onmessage = ({ data }) => {
  if (data !== "new tab") hear(data);
  else if (listens && newest !== undefined) tabs.postMessage(newest);
};
tabs.postMessage("new tab");

navigator.locks.request("hwlab", () => {
  const share = (status) => (tabs.postMessage(status), hear(status));
  const statuses = new EventSource(address("/status"));
  statuses.onmessage = (event) => share(JSON.parse(event.data));
  statuses.onerror = () => share(null);
  listens = true;
  return new Promise(() => {}); // the lock is held for as long as the tab is open
});
