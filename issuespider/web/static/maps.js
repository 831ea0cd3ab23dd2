// Keeps the options form and the download links consistent with the map in the iframe.
"use strict";

const mapForm = document.querySelector(".map-options");
const geoIgnoredNames = mapForm.dataset.geoIgnored.split(" ");

function updateFieldVisibility() {
  const isGeographic = mapForm.elements.kind.value === "geo";
  for (const name of geoIgnoredNames) {
    const input = mapForm.elements[name];
    input.disabled = isGeographic;
    input.closest(".field").style.display = isGeographic ? "none" : "";
  }
}

function setOption(name, value) {
  mapForm.elements[name].value = value;
  for (const link of document.querySelectorAll("#map-downloads a")) {
    const url = new URL(link.href);
    url.searchParams.set(name, value);
    link.href = url;
  }
}

let displayedOptions = null;

// The map posts the options that reproduce it. Its first message is what the links already give.
addEventListener("message", ({ source, data: options }) => {
  if (source !== document.querySelector(".drawing iframe")?.contentWindow) return;
  for (const [name, value] of Object.entries(options)) {
    if (displayedOptions && displayedOptions[name] !== value) setOption(name, value);
  }
  displayedOptions = { ...displayedOptions, ...options };
  updateFieldVisibility();
});
mapForm.elements.kind.addEventListener("change", updateFieldVisibility);
updateFieldVisibility();
