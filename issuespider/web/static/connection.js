// Shows a warning on a page with [data-live] elements while the server does not respond.
"use strict";

{
  const POLL_MILLISECONDS = 2000;
  const TIMEOUT_MILLISECONDS = 8000;
  const probeUrl = document.currentScript.src;
  const warning = Object.assign(document.createElement("p"), {
    className: "note error",
    role: "alert",
    textContent: "The connection to the server is lost, so this page may be out of date. Trying again…",
  });

  async function isServerReachable() {
    const options = { method: "HEAD", cache: "no-store", signal: AbortSignal.timeout(TIMEOUT_MILLISECONDS) };
    return fetch(probeUrl, options).then((response) => response.ok, () => false);
  }

  async function checkConnection() {
    if (document.hidden || await isServerReachable()) warning.remove();
    else if (!warning.isConnected) document.querySelector("main").prepend(warning);
    setTimeout(checkConnection, POLL_MILLISECONDS);
  }

  if (document.querySelector("[data-live]")) setTimeout(checkConnection, POLL_MILLISECONDS);
}
