// Fetches this page again every two seconds, and sends what its buttons ask for.
"use strict";

const [offline, refused, answer, held, confirmation] = ["offline", "refused", "answer", "held", "confirm"].map((id) =>
  document.getElementById(id),
);
const WORDS = {
  pause: ["Pausing", "is paused"],
  resume: ["Resuming", "goes on"],
  retry: ["Retrying", "is tried again"],
  cancel: ["Cancelling", "is cancelled"],
};
const [SHOW_ANSWER_MS, SHOW_REFUSAL_MS] = [3000, 8000];
let replyTimer;
// The Cancel button that the open question is about.
let cancelling = null;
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

// The reply to the latest click replaces any earlier one. Unless more is to come, it goes after a while.
function reply(banner, text, isFinal = true) {
  clearTimeout(replyTimer);
  for (const other of [refused, answer]) say(other, other === banner ? text : "");
  if (isFinal) replyTimer = setTimeout(() => say(banner, ""), banner === refused ? SHOW_REFUSAL_MS : SHOW_ANSWER_MS);
}

function show(page) {
  showLocalTimes(page.querySelector("main"));
  updateSteadily(page.querySelector("main"));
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
      // A move between press and release would swallow the click.
      const inUse = isSelecting() || document.querySelector("main:active");
      if (!inUse) show(new DOMParser().parseFromString(text, "text/html"));
      return say(offline, "");
    }
    problem = `${text.trim()}.`;
  } catch {
    if (request !== latestRequest) return;
  }
  say(offline, `${problem} ${asOf()}`);
}

function actionOf(button) {
  return button.dataset.action.split("/").pop();
}

async function steer(button) {
  const [row, name, [doing, done]] = [button.parentElement, button.closest(".study").dataset.name, WORDS[actionOf(button)]];
  const key = localStorage.getItem(STEERING_KEY);
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  getSelection().removeAllRanges();
  row.setAttribute("aria-busy", "true");
  reply(answer, `${doing} “${name}”…`, false);
  try {
    const response = await fetch(button.dataset.action, { method: "POST", headers, signal: AbortSignal.timeout(60000) });
    if (response.ok) reply(answer, `“${name}” ${done}.`);
    else reply(refused, `${doing} “${name}” failed: ${(await response.text()).trim()}.`);
  } catch {
    reply(refused, `${doing} “${name}” may not have reached the coordinator.`);
  }
  row.removeAttribute("aria-busy");
  await refresh();
}

function press(button, event) {
  if (button.ariaDisabled === "true" || button.parentElement.ariaBusy === "true") return;
  // A key presses the button that has the focus, wherever that is on the screen.
  if (event.detail > 0 && hasJustMoved(button)) {
    return reply(refused, "The page moved as you clicked, so nothing was done. Click again.");
  }
  if (actionOf(button) !== "cancel") return steer(button);
  const { name, owner } = button.closest(".study").dataset;
  document.getElementById("question").textContent = `Cancel ${owner ? `${owner}’s` : "the"} study “${name}”?`;
  cancelling = button;
  confirmation.showModal();
}

async function keepRefreshing() {
  await refresh();
  setTimeout(keepRefreshing, document.hidden ? 15000 : 2000);
}

document.addEventListener("click", (event) => {
  // The second click of a double click was aimed at what was there before the first.
  if (event.target.matches("button") && event.detail > 1) return event.preventDefault();
  if (event.target.matches("button[data-action]")) press(event.target, event);
  if (event.target.matches("#confirm [value=cancel]")) steer(cancelling);
  if ([refused, answer].includes(event.target)) say(event.target, "");
});

document.addEventListener("selectionchange", () => {
  say(held, isSelecting() ? `Updates are paused while text is selected. ${asOf()}` : "");
});

showLocalTimes(document.querySelector("main"));
setTimeout(keepRefreshing, 2000);
