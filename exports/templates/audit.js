// The charts of an audit. Each trace's `marks` lists the resources that its points represent.
"use strict";

const { colours, treeSize, rows, positions } = JSON.parse(getElement("audit-data").textContent);
const resources = rows.map(([url, status, colourKey, depth, inlinks, outlinks, parent, health, detail, type], index) =>
  ({ url, status, colourKey, depth, inlinks, outlinks, parent, health, detail, type, index }));
const treeResources = resources.slice(0, treeSize); // internal resources, and broken external ones
const HEALTH_COLOURS = { fine: "#0072b2", broken: colours.broken, "could not check": "#e69f00", "not checked": "#9aa1ab" };
const MAX_LISTED_URLS = 300, MAX_HOVER_URLS = 5;
const CONFIG = { displayModeBar: false, responsive: true, showSendToCloud: false };
const STYLE = {
  font: { family: FONT, size: 12, color: "#1c2430" }, hovermode: "closest",
  hoverlabel: { bgcolor: "#fff", bordercolor: "#c9ced6", font: { color: "#1c2430" }, align: "left" },
};
const origin = new URL(resources[0].url).origin + "/";
const stripOrigin = (url) => (url.startsWith(origin) ? url.slice(origin.length - 1) : url);
const formatHoverUrl = (url) => escapeForPlotly(url.length > 90 ? `${url.slice(0, 89)}…` : url);

function formatHoverText(heading, members) {
  const more = members.length > MAX_HOVER_URLS ? [`and ${formatNumber(members.length - MAX_HOVER_URLS)} more: click to list them`] : [];
  return [`<b>${heading}</b>`, ...members.slice(0, MAX_HOVER_URLS).map(({ url }) => formatHoverUrl(stripOrigin(url))), ...more].join("<br>");
}

function showResourceList(heading, members) {
  getElement("chosen").textContent = heading;
  const truncationNote = members.length > MAX_LISTED_URLS ? ` The first ${MAX_LISTED_URLS} are here, and all in resources.csv.` : "";
  getElement("chosen-count").textContent = `URLs: ${formatNumber(members.length)}.${truncationNote}`;
  getElement("addresses").replaceChildren(...members.slice(0, MAX_LISTED_URLS).map(({ url, parent, inlinks }) => {
    const inlinkNote = inlinks > 1 ? ` and ${formatNumber(inlinks - 1)} more` : "";
    const sourceParts = parent === null ? ["the root"] : ["from ", createExternalLink(resources[parent].url, stripOrigin(resources[parent].url)), inlinkNote];
    return createElement("div", { className: "address" }, createExternalLink(url, stripOrigin(url)), createElement("small", {}, ...sourceParts));
  }));
}

async function drawChart(id, traces, layout) {
  await Plotly.newPlot(id, traces, { ...STYLE, height: 290, margin: { l: 52, r: 10, t: 26, b: 40 },
    legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal", font: { size: 11 } }, ...layout }, CONFIG);
  getElement(id).on("plotly_click", ({ points: [{ curveNumber, pointNumber }] }) => showResourceList(...traces[curveNumber].marks[pointNumber]));
}

function drawBarChart(id, items, name, getKey, compareGroups, getColourKey, palette, axis = { type: "category" }) {
  const traces = Object.entries(palette).map(([series, color]) => {
    const groups = [...Map.groupBy(items.filter((resource) => getColourKey(resource) === series), getKey)].sort(compareGroups);
    const marks = groups.map(([value, members]) => [`${name} ${value}: ${series}`, members]);
    return { type: "bar", name: series, marker: { color }, marks, hoverinfo: "text",
      x: groups.map(([value]) => value), y: groups.map(([, members]) => members.length),
      hovertext: marks.map((mark) => formatHoverText(...mark)) };
  }).filter((trace) => trace.x.length);
  // A count above each bar, which also makes the smallest ones easy to hover over.
  const totals = [...Map.groupBy(items, getKey)].sort(compareGroups);
  const marks = totals.map(([value, members]) => [`${name} ${value}`, members]);
  traces.push({ type: "scatter", mode: "markers+text", showlegend: false, cliponaxis: false, marks, hoverinfo: "text",
    marker: { size: 22, opacity: 0, symbol: "square" }, textposition: "middle center",
    x: totals.map(([value]) => value), hovertext: marks.map((mark) => formatHoverText(...mark)),
    y: totals.map(([, members]) => members.length + 0.05 * Math.max(...totals.map((total) => total[1].length))),
    text: totals.map(([, members]) => (totals.length <= 14 ? formatNumber(members.length) : "")) });
  return drawChart(id, traces, { barmode: "stack", showlegend: true, yaxis: { fixedrange: true, rangemode: "tozero" },
    xaxis: { ...axis, categoryarray: totals.map(([value]) => value), fixedrange: true } });
}

function drawLinksChart() {
  const ticks = [0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 30000, 100000];
  const buildAxis = (text) => ({ title: { text, standoff: 4 }, zeroline: false, tickvals: ticks.map(Math.log1p), ticktext: ticks.map(formatNumber) });
  const traces = [...Map.groupBy(treeResources, (resource) => resource.colourKey)].map(([colourKey, members]) => {
    const groups = [...Map.groupBy(members, (resource) => `${resource.inlinks} in, ${resource.outlinks} out`)];
    return { type: "scatter", mode: "markers", name: colourKey, marks: groups, hoverinfo: "text",
      x: groups.map(([, [resource]]) => Math.log1p(resource.inlinks)), y: groups.map(([, [resource]]) => Math.log1p(resource.outlinks)),
      hovertext: groups.map((mark) => formatHoverText(...mark)),
      marker: { color: colours[colourKey], opacity: 0.65, size: groups.map(([, group]) => 6 + 2 * Math.log2(group.length)) } };
  });
  return drawChart("by-links", traces, { showlegend: true, xaxis: buildAxis("inlinks"), yaxis: buildAxis("outlinks") });
}

async function drawTree() {
  const drawnResources = resources.slice(0, positions.length), plot = getElement("tree");
  if (drawnResources.length < treeResources.length) getElement("tree-note").textContent = `The ${formatNumber(drawnResources.length)} nearest the root are drawn.`;
  const parents = new Set(drawnResources.map((resource) => resource.parent));
  const buildEdgeTrace = (members, color, width) => ({ type: "scatter", mode: "lines", hoverinfo: "skip", showlegend: false, line: { color, width },
    ...Object.fromEntries(["x", "y"].map((axis, index) => [axis, members.flatMap((resource) => [positions[resource.parent][index], positions[resource.index][index], null])])) });
  const children = drawnResources.filter((resource) => resource.parent !== null);
  const groups = Object.keys(colours).map((colourKey) => [colourKey, drawnResources.filter((resource) => resource.colourKey === colourKey)]).filter(([, members]) => members.length);
  const traces = [
    buildEdgeTrace(children.filter((resource) => !parents.has(resource.index)), "#e3e6ea", 0.5),
    buildEdgeTrace(children.filter((resource) => parents.has(resource.index)), "#b4bac3", 0.7),
    buildEdgeTrace([], "#1c2430", 2),
    ...groups.map(([colourKey, members]) => ({ type: "scatter", mode: "markers", name: `${colourKey} (${formatNumber(members.length)})`, members,
      x: members.map((resource) => positions[resource.index][0]), y: members.map((resource) => positions[resource.index][1]), hoverinfo: "text",
      hovertext: members.map((resource) => `<b>${formatHoverUrl(resource.url)}</b><br>${resource.type}, depth ${resource.depth}, ${formatHoverUrl(resource.detail || resource.health)}`),
      marker: { color: colours[colourKey], size: 4, opacity: 1, symbol: colourKey === "broken" ? "diamond" : "circle", line: { width: 0 } } })),
  ];
  await Plotly.newPlot(plot, traces, { ...STYLE, height: Math.min(880, plot.clientWidth), dragmode: "pan", margin: { l: 0, r: 0, t: 30, b: 0 },
    legend: { orientation: "h", y: 1, yanchor: "bottom", itemsizing: "constant" },
    annotations: [{ x: positions[0][0], y: positions[0][1], text: "root", ax: -26, ay: -26, arrowwidth: 1, bgcolor: "#fff" }],
    xaxis: { visible: false }, yaxis: { visible: false, scaleanchor: "x" } }, { ...CONFIG, scrollZoom: true, doubleClick: "autosize" });
  // Markers scale with the zoom, within a minimum and a maximum size.
  let size = 0;
  const updateMarkerSizes = () => {
    const [left, right] = plot.layout.xaxis.range, newSize = Math.min(Math.max(2 * plot.clientWidth / (right - left), 2.5), 14);
    if (Math.abs(newSize - size) < 0.3) return;
    size = newSize;
    const sizes = groups.map(([, members]) => members.map((resource) => size + (parents.has(resource.index) ? 2 : 0) + (resource.colourKey === "broken" ? 4 : 0)));
    Plotly.restyle(plot, { "marker.size": sizes }, groups.map((_, index) => index + 3));
  };
  updateMarkerSizes();
  plot.on("plotly_relayout", updateMarkerSizes);
  plot.on("plotly_click", ({ points: [{ curveNumber, pointNumber }] }) => {
    const path = [traces[curveNumber].members[pointNumber]];
    while (path[0].parent !== null) path.unshift(resources[path[0].parent]);
    const { x, y } = buildEdgeTrace(path.slice(1));
    Plotly.restyle(plot, { x: [x], y: [y] }, 2);
    getElement("path").replaceChildren(...path.map(({ url }) => createElement("li", {}, createExternalLink(url, stripOrigin(url)))));
  });
}

const compareByKey = ([a], [b]) => String(a).localeCompare(String(b), "en", { numeric: true });
const compareBySize = ([, a], [, b]) => b.length - a.length;
const formatStatus = (resource) => String(resource.status || "no response");
const broken = resources.filter((resource) => resource.health === "broken");
showResourceList(...(broken.length ? ["Broken", broken] : ["On the site", treeResources]));
Promise.all([
  drawBarChart("by-status", resources.filter((resource) => resource.health !== "not checked"), "Status", formatStatus, compareByKey, (resource) => resource.health, HEALTH_COLOURS),
  drawBarChart("by-depth", treeResources, "Depth", (resource) => resource.depth, compareByKey, (resource) => resource.colourKey, colours,
    { type: "linear", tickformat: "d", dtick: treeResources.some((resource) => resource.depth > 14) ? undefined : 1 }),
  drawBarChart("by-type", treeResources, "Type", (resource) => resource.type, compareBySize, (resource) => resource.health, HEALTH_COLOURS),
  drawLinksChart(),
  drawTree(),
]).then(() => (document.body.dataset.ready = "true"));
