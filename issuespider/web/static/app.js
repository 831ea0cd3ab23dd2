// Progressive enhancement: polls [data-live] elements, localizes times and manages the focus.
"use strict";

const REFRESH_MILLISECONDS = 1000;
const timeFormat = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

function localizeTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = timeFormat.format(new Date(time.dateTime));
}

// The CSRF token differs in every response, so it is ignored when elements are compared.
const serializeWithoutTokens = (element) => element.outerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

function patchElement(current, updated) {
  if (serializeWithoutTokens(current) === serializeWithoutTokens(updated)) return;
  const [currentChildren, updatedChildren] = [[...current.children], [...updated.children]];
  const hasText = (element) => [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim());
  const hasSameStructure = current.cloneNode().isEqualNode(updated.cloneNode()) && currentChildren.length === updatedChildren.length && !hasText(current) && !hasText(updated);
  if (hasSameStructure) currentChildren.forEach((child, index) => patchElement(child, updatedChildren[index]));
  else current.replaceWith(updated);
}

const findReplacement = (current) => document.getElementById(current.id) ?? [...document.links].find((link) => link.href === current.href && link.tabIndex >= 0);

async function refreshLiveElements() {
  const elements = document.querySelectorAll("[data-live]");
  if (!elements.length) return;
  try {
    if (document.hidden) return;
    const response = await fetch(location.href);
    if (response.status >= 500) return; // a proxy's page, while the server restarts
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const focused = document.activeElement;
    localizeTimes(page);
    for (const element of elements) {
      const updated = page.getElementById(element.id);
      if (updated) patchElement(element, updated);
      else return location.reload();
    }
    if (!focused.isConnected) findReplacement(focused)?.focus({ preventScroll: true });
  } catch {
    // The server may be restarting.
  } finally {
    setTimeout(refreshLiveElements, REFRESH_MILLISECONDS);
  }
}

document.addEventListener("click", (event) => {
  const message = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (message && !confirm(message)) event.preventDefault();
});
// A second click would launch a second crawl.
document.addEventListener("submit", (event) => {
  if (event.target.dataset.submitted) event.preventDefault();
  event.target.dataset.submitted = "true";
  setTimeout(() => delete event.target.dataset.submitted, 3000);
});
document.addEventListener("invalid", (event) => event.target.closest("details")?.setAttribute("open", ""), true);

// Enter in a cell moves down its column, as in a spreadsheet.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches(".sheet input")) return;
  event.preventDefault();
  const column = [...document.getElementsByName(event.target.name)];
  column[column.indexOf(event.target) + (event.shiftKey ? -1 : 1)]?.focus();
});

function focusFirstError() {
  const field = document.querySelector("[aria-invalid=true]");
  const target = field ?? document.querySelector("form .note.error");
  if (!target) return;
  if (!field) target.tabIndex = -1;
  target.closest("details")?.setAttribute("open", "");
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center" });
}

focusFirstError();
localizeTimes(document);
setTimeout(refreshLiveElements, REFRESH_MILLISECONDS);
