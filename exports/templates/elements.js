// Crawled text enters a page only as text nodes, or escaped for Plotly.
"use strict";

const FONT = "Arial, 'Liberation Sans', Helvetica, sans-serif";
const getElement = (id) => document.getElementById(id);
const formatNumber = (value) => value.toLocaleString("en");
const escapeForPlotly = (text) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

function createElement(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function createExternalLink(url, text) {
  return url ? createElement("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text) : text;
}
