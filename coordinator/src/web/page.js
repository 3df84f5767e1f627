// Fetches this page again every two seconds and swaps it in, keeping what the reader opened, focused or selected.
"use strict";

const [offline, refused, held] = ["offline", "refused", "held"].map((id) => document.getElementById(id));
const opened = new Map();
// When what is on the screen was fetched.
let shownAt = new Date();
let latestRequest = 0;

function say(banner, text) {
  banner.hidden = !text;
  // A screen reader would read the same words out again.
  if (banner.textContent !== text) banner.textContent = text;
}

function asOf() {
  return `This is how things stood at ${shownAt.toLocaleTimeString()}.`;
}

function isSelecting() {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(document.querySelector("main"), true);
}

function showLocalTimes(main) {
  for (const time of main.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

function show(page) {
  const [stale, fresh] = [document.querySelector("main"), page.querySelector("main")];
  for (const details of fresh.querySelectorAll("details")) {
    details.open = opened.get(details.dataset.key) ?? details.open;
  }
  showLocalTimes(fresh);
  // Focus follows what a control does, not its place: another study's button may stand there by now.
  const identity = (control) => control.dataset.action ?? control.href ?? control.parentElement.dataset.key;
  const focused = stale.contains(document.activeElement) && identity(document.activeElement);
  stale.replaceWith(fresh);
  const controls = [...fresh.querySelectorAll("a, summary, button")];
  controls.find((control) => identity(control) === focused)?.focus({ preventScroll: true });
  document.title = page.title;
  shownAt = new Date();
}

async function refresh() {
  const request = ++latestRequest;
  let problem = "The coordinator does not answer.";
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
    if (response.status === 401) return location.reload();
    const text = await response.text();
    if (request !== latestRequest) return;
    if (response.ok) {
      // A swap between press and release would swallow the click.
      const inUse = isSelecting() || document.querySelector("main:active");
      if (!inUse) show(new DOMParser().parseFromString(text, "text/html"));
      return say(offline, "");
    }
    problem = `${text.trim()}.`;
  } catch {
    // The first wording stands.
  }
  say(offline, `${problem} ${asOf()}`);
}

async function steer(button) {
  const key = localStorage.getItem(STEERING_KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  getSelection().removeAllRanges();
  say(refused, "");
  try {
    const response = await fetch(button.dataset.action, { method: "POST", headers });
    if (!response.ok) say(refused, `${button.textContent} was refused: ${(await response.text()).trim()}.`);
  } catch {
    say(refused, `${button.textContent} may not have reached the coordinator.`);
  }
  await refresh();
}

async function keepRefreshing() {
  await refresh();
  setTimeout(keepRefreshing, document.hidden ? 15000 : 2000);
}

document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) opened.set(details.dataset.key, !details.open);
  if (event.target.matches("button[data-action]")) steer(event.target);
  if (event.target === refused) say(refused, "");
});

document.addEventListener("selectionchange", () => {
  say(held, isSelecting() ? `Updates are paused while text is selected. ${asOf()}` : "");
});

showLocalTimes(document.querySelector("main"));
setTimeout(keepRefreshing, 2000);
