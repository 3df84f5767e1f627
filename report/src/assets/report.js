"use strict";
(() => {
  const front = document.getElementById("top");
  const detail = document.getElementById("detail");
  const article = detail.querySelector("article");
  const title = document.title;
  // For each page that was left, where the reader was on it. The front page is "".
  const places = new Map();
  let turn = 0;

  // A page is gzip in base64, with "-" for "N".
  function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed.replaceAll("-", "N")), (letter) => letter.charCodeAt(0));
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
  }

  const links = () => [...(front.hidden ? detail : front).querySelectorAll("a")];
  const shownPage = () => detail.dataset.page ?? "";
  let followed = null;

  function leave() {
    places.set(shownPage(), { scroll: scrollY, link: links().indexOf(followed) });
  }

  // Puts the reader and the keyboard's focus back where they were, and says whether there was such a place.
  function comeBack() {
    const place = places.get(shownPage());
    if (!place) return false;
    scrollTo(0, place.scroll);
    links()[place.link]?.focus({ preventScroll: true });
    return true;
  }

  // A scenario's address names its parameters as the study file does, or as the report shows them.
  function pageNamed(id) {
    const aliases = new Map(new URLSearchParams(detail.dataset.aliases));
    const canonical = id.split("-").map((word) => aliases.get(word) ?? word).join("-");
    return document.getElementById(`page:${canonical}`) ? canonical : id;
  }

  // Shows what the address names. With `returning`, it opens where the reader left it.
  async function route(returning) {
    const id = pageNamed(location.hash.slice(1));
    const mine = ++turn;
    const anchor = id ? document.getElementById(id) : front;
    if (front.contains(anchor)) {
      if (!front.hidden) return;
      leave();
      detail.hidden = true;
      front.hidden = false;
      delete detail.dataset.page;
      document.title = title;
      if (!(returning && comeBack())) anchor.scrollIntoView();
      return;
    }
    leave();
    const packed = document.getElementById(`page:${id}`);
    const html = packed ? await unpack(packed.textContent) : document.getElementById("no-page").innerHTML;
    if (mine !== turn) return;
    article.innerHTML = html;
    front.hidden = true;
    detail.hidden = false;
    detail.dataset.page = id;
    const heading = article.querySelector("h1");
    document.title = `${heading.textContent} · ${title}`;
    if (returning && comeBack()) return;
    scrollTo(0, 0);
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }

  // The address lists the chosen metrics, as ?metric=logloss. Each task shows the last of them that it has.
  const metricsInAddress = () => new URLSearchParams(location.search).getAll("metric");
  const metricsOf = (tabs) => [...tabs.querySelectorAll(".panel")].map((panel) => panel.dataset.metric);
  let chosenMetrics = metricsInAddress();

  // A page's address ends in its metric. Of several tasks, it starts with its task.
  function adoptMetricOf(id) {
    const metric = id.split("-").pop();
    const all = [...front.querySelectorAll(".tabs")];
    const tabs = all.find((tabs) => id.startsWith(`${tabs.dataset.task}-`)) ?? all[0];
    if (tabs && metricsOf(tabs).includes(metric)) adoptMetric(metric, tabs);
  }

  function adoptMetric(metric, tabs) {
    chosenMetrics = [...chosenMetrics.filter((name) => !metricsOf(tabs).includes(name)), metric];
    showMetrics();
  }

  function showMetrics() {
    for (const tabs of front.querySelectorAll(".tabs")) {
      const offered = metricsOf(tabs);
      const metric = chosenMetrics.findLast((name) => offered.includes(name)) ?? offered[0];
      for (const element of tabs.querySelectorAll("[data-metric]")) {
        const chosen = element.dataset.metric === metric;
        if (element.matches("button")) element.setAttribute("aria-pressed", chosen);
        else element.classList.toggle("chosen", chosen);
      }
      for (const link of front.querySelectorAll(`.follows[data-task="${tabs.dataset.task}"] td a`)) {
        link.setAttribute("href", link.getAttribute("href").replace(/[^-]+$/, metric));
      }
    }
  }

  function recordMetrics() {
    const query = new URLSearchParams(location.search);
    query.delete("metric");
    chosenMetrics.forEach((name) => query.append("metric", name));
    // A report that a notebook shows inline has no address to change.
    if (chosenMetrics.length && !["about:", "data:", "blob:"].includes(location.protocol)) {
      history.replaceState(null, "", `?${query}${location.hash}`);
    }
  }

  // The switch that was pressed stays where it is on the screen.
  function chooseMetric(button) {
    const before = button.getBoundingClientRect().top;
    adoptMetric(button.dataset.metric, button.closest(".tabs"));
    scrollBy(0, button.getBoundingClientRect().top - before);
    recordMetrics();
  }

  // Where the page may not write to the clipboard, the text is left selected for the reader to copy.
  async function copy(button) {
    const code = button.parentElement.querySelector("pre");
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied ? "Copied" : "Selected";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  function save(figure) {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = `${figure.dataset.name}.svg`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  let goingOnward = false;
  document.addEventListener("click", (event) => {
    const target = event.target.closest("a, button");
    if (target?.matches("button.save")) save(target.closest("figure"));
    if (target?.matches("button.copy")) copy(target);
    if (target?.matches("button[data-metric]")) chooseMetric(target);
    if (target?.matches('nav[aria-label="Metric"] a')) adoptMetricOf(target.hash.slice(1));
    followed = target;
    goingOnward = Boolean(target?.matches('a[href^="#"]:not(.back)'));
  });
  // "hashchange" would come only after the browser has scrolled, and not at all between addresses of different metrics.
  addEventListener("popstate", () => {
    recordMetrics();
    route(!goingOnward);
    goingOnward = false;
  });

  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    opened.forEach((details) => (details.open = true));
  });
  addEventListener("afterprint", () => opened.forEach((details) => (details.open = false)));

  if (!chosenMetrics.length && /(scenario|dataset)-/.test(location.hash)) adoptMetricOf(location.hash.slice(1));
  showMetrics();
  route(false);
})();
