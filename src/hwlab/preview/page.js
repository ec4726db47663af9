// Makes the page equal to a new version, touching only what differs, and keeps the reader's place.
// It assumes nothing about the page, since a report may have templates of its own. version.py describes the parts.

const MARK = /^hwlab (\w+) (\S*)$/;
const RUN = /((?:<!--hwlab \w+ \S*-->\n)+)/; // of marks, in a frame
const markOf = (node) => (node.nodeType === Node.COMMENT_NODE ? MARK.exec(node.data) : null);
const placeFrom = (text) => (([file, line, cell]) => ({ file, line, cell }))(JSON.parse(decodeURIComponent(text)));

function marksIn(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_COMMENT);
  const marks = [];
  while (walker.nextNode()) if (markOf(walker.currentNode)) marks.push(walker.currentNode);
  return marks;
}

// A block is its key, and its nodes from its mark to the comment that ends it.
function blockAt(mark) {
  const nodes = [mark];
  while (nodes.at(-1).nextSibling && nodes.at(-1).data !== "/hwlab") nodes.push(nodes.at(-1).nextSibling);
  return { key: markOf(mark)[1], nodes };
}

let blocks = marksIn(document).map(blockAt);
let frameLines = [];

function byKey(list) {
  const groups = new Map();
  for (const block of list) groups.get(block.key)?.push(block) ?? groups.set(block.key, [block]);
  return groups;
}

function newBlock(key, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const inside = document.importNode(template.content, true).childNodes;
  return { key, nodes: [document.createComment(""), ...inside, document.createComment("/hwlab")] };
}

const twinOf = ({ key, nodes }) => ({ key, nodes: nodes.map((node) => node.cloneNode(true)) });

const elementsOf = (block) => block.nodes.filter((node) => node.nodeType === Node.ELEMENT_NODE);
const boxOf = (block) => elementsOf(block)[0]?.getBoundingClientRect();

function firstInView() {
  const shownFrom = (start) => blocks.findIndex((block, at) => at >= start && boxOf(block)?.height);
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const shown = shownFrom(middle);
    if (shown < 0 || boxOf(blocks[shown]).bottom > 1) high = middle;
    else low = middle + 1;
  }
  return shownFrom(low) < 0 ? blocks.length : shownFrom(low);
}

// The first block in view if it stays, or else the last one above that does. One that has a twin is no guide.
function anchorAmong(staying, groups) {
  const guides = (block) => staying.has(block) && groups.get(block.key).length === 1 && boxOf(block)?.height;
  const block = scrollY > 0 && blocks.slice(0, firstInView() + 1).findLast(guides);
  return block && { block, top: boxOf(block).top };
}

function copyAttributes(old, fresh) {
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const attribute of fresh.attributes) {
    if (old.getAttribute(attribute.name) !== attribute.value) old.setAttributeNode(attribute.cloneNode());
  }
}

function setChildren(parent, wanted) {
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    // To move a line break costs nothing, but an element that moves is laid out anew.
    while (next?.nodeType === Node.TEXT_NODE && node.nodeType !== Node.TEXT_NODE) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

// `chosen` gives the block for each mark of the frame, and `homes` the element that holds those under a parent there.
function patch(old, fresh, chosen, homes, reserved) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  copyAttributes(old, fresh);
  const free = new Map();
  for (const node of [...old.childNodes].reverse()) {
    if (!reserved.has(node)) free.get(node.nodeName)?.push(node) ?? free.set(node.nodeName, [node]);
  }
  const wanted = [];
  for (const child of fresh.childNodes) {
    if (chosen.has(child)) {
      wanted.push(...chosen.get(child).nodes);
      continue;
    }
    const home = homes.get(child)?.parentNode === old ? homes.get(child) : null;
    const match = home ?? free.get(child.nodeName)?.pop() ?? document.importNode(child, false);
    if (!match.isEqualNode(child)) patch(match, child, chosen, homes, reserved);
    wanted.push(match);
  }
  setChildren(old, wanted);
}

// Each plan has the blocks of the new version, taken with `take`, and a function that puts them on the page.
function planForFrame(text, take) {
  const frame = new DOMParser().parseFromString(text, "text/html");
  if (frame.scripts.length) return null;
  const unused = byKey(blocks);
  const [chosen, homes] = [new Map(), new Map()];
  const reserved = new Set(blocks.flatMap((block) => block.nodes));
  for (const mark of marksIn(frame)) {
    const block = take(mark.data, unused);
    const home = block.nodes[0].parentNode;
    if (home && !homes.has(mark.parentNode) && !reserved.has(home) && home.nodeName === mark.parentNode.nodeName) {
      homes.set(mark.parentNode, home);
      reserved.add(home);
    }
    chosen.set(mark, block);
  }
  const put = () => ["head", "body"].forEach((part) => patch(document[part], frame[part], chosen, homes, reserved));
  return { wanted: [...chosen.values()], put };
}

// Most saves change only runs of blocks, and nothing around them. Then the frame need not be read.
function planForRuns(oldText, text, take) {
  const [before, now] = [oldText, text].map((frame) => frame.split(RUN));
  if (before.length !== now.length || before.some((piece, at) => at % 2 === 0 && piece !== now[at])) return null;
  const marksOf = (run) => run.split("\n").slice(0, -1).map((line) => line.slice("<!--".length, -"-->".length));
  const rest = [...blocks];
  if (oldText.split("<!--hwlab ").length - 1 !== rest.length) return null; // a template has made text of a mark
  const runs = before.flatMap((run, at) => (at % 2 ? { at, old: rest.splice(0, marksOf(run).length) } : []));
  if (rest.length) return null;
  const changed = runs.filter(({ at }) => before[at] !== now[at]);
  for (const run of changed) {
    const unused = byKey(run.old);
    run.fresh = marksOf(now[run.at]).map((mark) => take(mark, unused));
  }
  return { wanted: runs.flatMap(({ old, fresh }) => fresh ?? old), put: () => changed.forEach(replaceRun) };
}

function replaceRun({ old, fresh }) {
  const [first, last] = [old[0].nodes[0], old.at(-1).nodes.at(-1)];
  const children = [...first.parentNode.childNodes];
  const between = fresh.flatMap((block) => [document.createTextNode("\n"), ...block.nodes]).slice(1);
  children.splice(children.indexOf(first), children.indexOf(last) - children.indexOf(first) + 1, ...between);
  setChildren(first.parentNode, children);
}

// Returns false if the page must be loaded anew.
async function applyChanges(changes) {
  const oldText = frameLines.join("\n");
  frameLines = changes.lines.flatMap((line) => (Array.isArray(line) ? frameLines.slice(...line) : line));
  const [text, known, pictures] = [frameLines.join("\n"), byKey(blocks), []];

  function take(mark, unused) {
    const key = MARK.exec(mark)[1];
    const block = unused.get(key)?.shift() ?? (known.has(key) ? twinOf(known.get(key)[0]) : newBlock(key, changes.blocks[key]));
    if (block.nodes[0].data !== mark) block.nodes[0].data = mark;
    if (!known.has(key)) pictures.push(...elementsOf(block).flatMap((element) => [...element.querySelectorAll("img")]));
    return block;
  }

  const plan = !document.scripts.length && (planForRuns(oldText, text, take) ?? planForFrame(text, take));
  if (!plan) return false; // a template's scripts must run anew
  await Promise.allSettled(pictures.filter((picture) => !picture.complete).map(loading)); // or the text would jump

  const anchor = anchorAmong(new Set(plan.wanted), known);
  plan.put();
  blocks = plan.wanted;
  const moved = anchor ? boxOf(anchor.block).top - anchor.top : 0;
  if (Math.abs(moved) >= 1) scrollBy({ top: moved, behavior: "instant" });
  return true;
}

function loading(picture) {
  return new Promise((done) => ["load", "error"].forEach((event) => picture.addEventListener(event, done)));
}

// The file and line of what this element shows, with the element that stands for them; or null.
function placeOf(target) {
  const inner = target.closest("[data-place], [data-below]");
  if (inner?.dataset.place) return { element: inner, place: placeFrom(inner.dataset.place) };
  const holds = (element) => element.contains(target);
  const block = blocks.find((block) => elementsOf(block).some(holds));
  if (!block) return null;
  const place = placeFrom(markOf(block.nodes[0])[2]);
  if (!place.line) return null;
  place.line += Number(inner?.dataset.below ?? 0);
  return { element: inner ?? elementsOf(block).find(holds), place };
}

// A browser paints a long page anew for each line that moves it. So it may pass over the stretches that are out of view,
// once it has seen their heights. They would clip their own ink, in a browser that cannot give them a margin for that.
// It may not pass over single blocks: an edited one is new, so it would have no height yet, and the text would jump.
const LONG_PAGE = 500; // blocks

if (blocks.length > LONG_PAGE && CSS.supports("overflow-clip-margin: 2em")) {
  const sheet = new CSSStyleSheet();
  sheet.insertRule("main > div { contain-intrinsic-block-size: auto 3em; overflow-clip-margin: 3em; }");
  document.adoptedStyleSheets = [sheet];
  const passOver = () => sheet.insertRule("@media screen { main > div { content-visibility: auto; } }");
  addEventListener("load", () => requestAnimationFrame(() => setTimeout(passOver)));
}
