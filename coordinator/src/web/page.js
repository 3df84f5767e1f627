// Fetches this page again every two seconds and swaps it in, keeping what the reader opened, focused or selected.
"use strict";

const offline = document.getElementById("offline");
const opened = new Map();
let updated = new Date();

document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) opened.set(details.dataset.key, !details.open);
});

function show(page) {
  const [stale, fresh] = [document.querySelector("main"), page.querySelector("main")];
  for (const details of fresh.querySelectorAll("details")) {
    details.open = opened.get(details.dataset.key) ?? details.open;
  }
  const focusable = (main) => [...main.querySelectorAll("a, summary")];
  const focused = focusable(stale).indexOf(document.activeElement);
  stale.replaceWith(fresh);
  focusable(fresh)[focused]?.focus({ preventScroll: true });
  document.title = page.title;
}

async function refresh() {
  let problem = "The coordinator does not answer.";
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
    if (response.status === 401) return location.reload();
    const text = await response.text();
    if (response.ok) {
      // A swap between press and release would swallow the click.
      const inUse = !getSelection().isCollapsed || document.querySelector("main:active");
      if (!inUse) show(new DOMParser().parseFromString(text, "text/html"));
      updated = new Date();
      offline.hidden = true;
      return;
    }
    problem = `${text.trim()}.`;
  } catch {
    // The first wording stands.
  }
  offline.textContent = `${problem} This is how things stood at ${updated.toLocaleTimeString()}.`;
  offline.hidden = false;
}

async function keepRefreshing() {
  await refresh();
  setTimeout(keepRefreshing, document.hidden ? 15000 : 2000);
}

setTimeout(keepRefreshing, 2000);
