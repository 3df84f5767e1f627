// Asks for this address until the outage is over, and then shows it.
"use strict";

async function reloadWhenBack() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(60000) }).catch(() => null);
  // A proxy answers for a coordinator that is down with 502 or 504.
  if (response && response.status < 502) return location.reload();
  setTimeout(reloadWhenBack, 2000);
}

setTimeout(reloadWhenBack, 2000);
