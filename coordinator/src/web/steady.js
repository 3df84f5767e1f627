// Brings the page up to date in place, so that what the reader is aiming at or reading stays where it is.
"use strict";

// Nobody can aim at a button in less time than this.
const AIMING_MS = 700;
// By a card's row of buttons: when an update last put it in a new place on the screen.
const movedAt = new WeakMap();
let pointer = null;

function hasJustMoved(button) {
  return performance.now() - (movedAt.get(button.parentElement) ?? -Infinity) < AIMING_MS;
}

function kindOf(node) {
  return [node.nodeName, node.id, node.dataset?.key, node.dataset?.action, node.classList?.[0]].join();
}

// Makes `shown` like `fresh`. Elements that stay are kept, and with them their focus and whether they are unfolded.
function patch(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.data !== fresh.data) shown.data = fresh.data;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (["open", "style", "aria-busy"].includes(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const unmatched = [...shown.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unmatched.findIndex((old) => kindOf(old) === kindOf(child));
    return [index < 0 ? null : unmatched.splice(index, 1)[0], child];
  });
  unmatched.forEach((old) => old.remove());
  let place = shown.firstChild;
  for (const [old, child] of pairs) {
    if (old) patch(old, child);
    if (old && old === place) place = place.nextSibling;
    else shown.insertBefore(old ?? child, place);
  }
}

// The cards that are on the page keep their order, below any new ones.
function keepOrder(fresh) {
  for (const { id } of document.querySelectorAll(".study")) {
    const card = fresh.querySelector(`#${id}`);
    card?.parentElement.append(card);
  }
}

// The card under the pointer, or with the focus, or at the top of a window that has been scrolled.
function anchor() {
  const cards = [...document.querySelectorAll("main .card")];
  const box = (card) => card.getBoundingClientRect();
  const inView = cards.filter((card) => box(card).bottom > 0 && box(card).top < innerHeight);
  const pointedAt = pointer && inView.find((card) => box(card).top <= pointer.y && pointer.y <= box(card).bottom);
  const focused = inView.find((card) => card.contains(document.activeElement));
  return pointedAt ?? focused ?? (scrollY > 0 ? (inView.find((card) => box(card).top >= 0) ?? inView[0]) : null);
}

function blocks() {
  return document.querySelectorAll("#summary, .study");
}

function letShrink(block) {
  block.style.minHeight = "";
}

function updateSteadily(fresh) {
  const top = (element) => element.getBoundingClientRect().top;
  const rows = () => [...document.querySelectorAll(".study .buttons")];
  const rowsBefore = new Map(rows().map((row) => [row, top(row)]));
  const fixed = anchor();
  const fixedBefore = fixed && top(fixed);
  // Text that wraps one way and then the other would move everything below it at each update.
  for (const block of blocks()) block.style.minHeight = `${block.getBoundingClientRect().height}px`;
  keepOrder(fresh);
  patch(document.querySelector("main"), fresh);
  const drift = fixed?.isConnected ? top(fixed) - fixedBefore : 0;
  if (drift !== 0) {
    // A short page has no room to scroll in.
    document.body.style.minHeight = `${scrollY + drift + innerHeight}px`;
    scrollBy(0, drift);
  }
  for (const row of rows()) {
    if (!rowsBefore.has(row) || Math.abs(top(row) - rowsBefore.get(row)) > 4) movedAt.set(row, performance.now());
  }
}

addEventListener("pointermove", (event) => (pointer = event.pointerType === "touch" ? null : { y: event.clientY }));
document.documentElement.addEventListener("pointerleave", () => (pointer = null));
document.addEventListener("click", (event) => {
  const card = event.target.closest("summary")?.closest(".study");
  if (card) letShrink(card);
});
// A phone's address bar changes the height alone as the page scrolls.
let width = innerWidth;
addEventListener("resize", () => {
  if (innerWidth !== width) blocks().forEach(letShrink);
  width = innerWidth;
});
