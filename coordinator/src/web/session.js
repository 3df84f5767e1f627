// Signing in and out. The key for the page's buttons is kept in this origin's storage: unlike a cookie, it goes to no
// other port of the host, and no other site's page can make the browser send it.
"use strict";

const STEERING_KEY = "coppice steering key";

document.getElementById("sign-in")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const refusal = document.getElementById("refusal");
  try {
    const body = new URLSearchParams(new FormData(event.target));
    const response = await fetch("/login", { method: "POST", body, headers: { Accept: "application/json" } });
    if (response.ok) {
      localStorage.setItem(STEERING_KEY, (await response.json()).steering_key ?? "");
      // This form stands in for the page that was asked for, whose address may name a chapter too.
      return location.pathname === "/login" ? location.replace(body.get("next")) : location.reload();
    }
    refusal.textContent = response.status === 401 ? "That is not a token of this coordinator." : await response.text();
  } catch {
    refusal.textContent = "The coordinator does not answer.";
  }
  refusal.hidden = false;
});

// The link that `serve` prints. Its key leaves the address bar at once.
if (location.pathname === "/login" && location.hash) {
  document.getElementById("token").value = location.hash.slice(1);
  history.replaceState(null, "", "/login");
  document.getElementById("sign-in").requestSubmit();
}

document.getElementById("sign-out")?.addEventListener("submit", () => localStorage.removeItem(STEERING_KEY));
