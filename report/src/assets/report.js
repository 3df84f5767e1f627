"use strict";
(() => {
  const front = document.getElementById("top");
  const detail = document.getElementById("detail");
  const article = detail.querySelector("article");
  const title = document.title;
  let frontScroll = 0;
  let turn = 0;

  // A page is gzip in base64, with "-" for "N".
  function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed.replaceAll("-", "N")), (letter) => letter.charCodeAt(0));
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
  }

  function showFront(scroll) {
    detail.hidden = true;
    front.hidden = false;
    delete detail.dataset.page;
    document.title = title;
    scroll();
  }

  // Shows what the address names. With `returning`, the front page opens where the reader left it.
  async function route(returning) {
    const id = location.hash.slice(1);
    const mine = ++turn;
    const anchor = id ? document.getElementById(id) : front;
    if (front.contains(anchor)) {
      if (!front.hidden) return;
      return showFront(() => (returning ? scrollTo(0, frontScroll) : anchor.scrollIntoView()));
    }
    if (!front.hidden) frontScroll = scrollY;
    const packed = document.getElementById(`page:${id}`);
    const html = packed ? await unpack(packed.textContent) : document.getElementById("no-page").innerHTML;
    if (mine !== turn) return;
    article.innerHTML = html;
    front.hidden = true;
    detail.hidden = false;
    detail.dataset.page = id;
    document.title = `${article.querySelector("h1").textContent} · ${title}`;
    scrollTo(0, 0);
  }

  // Every switch of a task follows, and the one that was pressed stays where it is on the screen.
  function chooseMetric(button) {
    const before = button.getBoundingClientRect().top;
    for (const tabs of front.querySelectorAll(`.tabs[data-task="${button.closest(".tabs").dataset.task}"]`)) {
      for (const element of tabs.querySelectorAll("[data-metric]")) {
        const chosen = element.dataset.metric === button.dataset.metric;
        if (element.matches("button")) element.setAttribute("aria-pressed", chosen);
        else element.classList.toggle("chosen", chosen);
      }
    }
    scrollBy(0, button.getBoundingClientRect().top - before);
  }

  function save(figure) {
    const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    link.download = `${figure.dataset.name}.svg`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  }

  let toChapter = false;
  document.addEventListener("click", (event) => {
    const target = event.target.closest("a, button");
    if (target?.matches("button.save")) save(target.closest("figure"));
    if (target?.matches("button[data-metric]")) chooseMetric(target);
    toChapter = Boolean(target?.closest("#contents"));
  });
  addEventListener("hashchange", () => {
    route(!toChapter);
    toChapter = false;
  });

  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll("details:not([open])")];
    opened.forEach((details) => (details.open = true));
  });
  addEventListener("afterprint", () => opened.forEach((details) => (details.open = false)));

  route(false);
})();
