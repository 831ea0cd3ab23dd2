// Draws the scenes with Plotly. All geometry comes from Python, so that print gives the same map.
"use strict";

const data = JSON.parse(getElement("map-data").textContent);
const plot = getElement("plot"), stage = getElement("stage"), tieLayer = getElement("ties"), statusLayer = getElement("status-marks");
const { tie: TIE_COLOUR, text: TEXT_COLOUR } = data.colours, INLINK_COLOUR = "#0b5d99", OUTLINK_COLOUR = "#c4570a";
const PLACEHOLDER_URL = "https://node.invalid/";

const view = { scene: null, categories: [], hiddenCategories: new Set(), panelIndex: 0, selectedIndex: null, scale: 0 };

// The map

function getVisibleNodes() {
  return new Set(view.categories.flatMap(([name, , nodes]) => (view.hiddenCategories.has(name) ? [] : nodes)));
}

function getSelectedTies() {
  return view.scene.ties.filter(([source, target]) =>
    (target === view.selectedIndex && getElement("links-in").checked) ||
    (source === view.selectedIndex && getElement("links-out").checked));
}

function createSvgElement(tag, attributes) {
  const node = document.createElementNS(tieLayer.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Returns two paths for `nodes`: their white holes, and the symbols in those.
function buildStatusMarks(holeRadius, symbol, nodes, opacity) {
  const holes = nodes.map(({ x, y, radius }) => {
    const r = radius * holeRadius;
    return `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`;
  });
  const polygons = nodes.flatMap(({ x, y, radius }) =>
    symbol.map((points) => `M${points.map(([dx, dy]) => [x + dx * radius, y + dy * radius]).join("L")}Z`));
  return [createSvgElement("path", { d: holes.join(""), fill: "#fff" }),
    createSvgElement("path", { d: polygons.join(""), fill: TEXT_COLOUR, opacity })];
}

function drawStatusMarks(visible, isHighlighted) {
  const { statusMarks, nodes } = view.scene;
  statusLayer.setAttribute("viewBox", tieLayer.getAttribute("viewBox"));
  statusLayer.replaceChildren(...statusMarks.flatMap(([, holeRadius, symbol, indices]) => [true, false].flatMap((highlighted) => {
    const members = indices.filter((index) => visible.has(index) && isHighlighted(index) === highlighted);
    return buildStatusMarks(holeRadius, symbol, members.map((index) => nodes[index]), highlighted ? 1 : 0.2);
  })));
}

// Plotly would re-parse every shape on each mouse move. So ties and land are drawn in a separate
// SVG layer below the plot, which is translated as a whole.
function drawTies(visible, x, y) {
  const groups = new Map();
  const addTie = ([source, target, , , width, curve, head], colour, opacity) => {
    if (!visible.has(source) || !visible.has(target)) return;
    const key = `${colour} ${width}`;
    if (!groups.has(key)) groups.set(key, { colour, opacity, width, curves: [], heads: [] });
    groups.get(key).curves.push(curve);
    groups.get(key).heads.push(head);
  };
  const baseOpacity = view.scene.opacity * (view.selectedIndex === null ? 1 : 0.3);
  for (const tie of view.scene.ties) if (tie[3]) addTie(tie, TIE_COLOUR, baseOpacity);
  for (const tie of getSelectedTies()) addTie(tie, tie[1] === view.selectedIndex ? INLINK_COLOUR : OUTLINK_COLOUR, 0.75);
  const path = (attributes) => createSvgElement("path", attributes);
  const land = view.scene.land.map(([fill, d]) => path({ d, fill, stroke: "#fff", "stroke-width": 0.6 / view.scale }));
  tieLayer.replaceChildren(...land, ...[...groups.values()].flatMap(({ colour, opacity, width, curves, heads }) => [
    path({ d: curves.join(""), fill: "none", stroke: colour, "stroke-opacity": opacity, "stroke-width": width / view.scale ** 0.4 }),
    path({ d: heads.join(""), fill: colour, "fill-opacity": Math.min(opacity * 1.6, 1) }),
  ]));
  tieLayer.setAttribute("viewBox", `${x[0]} ${y[1]} ${x[1] - x[0]} ${y[0] - y[1]}`);
  view.origin = [x[0], y[1]];
  moveTies(...view.origin);
}

function moveTies(left, top) {
  tieLayer.style.translate = statusLayer.style.translate = `${(view.origin[0] - left) * view.scale}px ${(view.origin[1] - top) * view.scale}px`;
}

function buildNodeTraces(visible, isHighlighted) {
  const { sizeName } = view.scene;
  return view.categories.map(([name, colour, members]) => {
    const indices = members.filter((index) => visible.has(index));
    const nodes = indices.map((index) => view.scene.nodes[index]);
    return {
      name: escapeForPlotly(name), type: "scatter", mode: "markers", customdata: indices,
      x: nodes.map((node) => node.x), y: nodes.map((node) => node.y),
      hoverinfo: "text",
      hovertext: nodes.map((node) =>
        `<b>${escapeForPlotly(node.name)}</b><br>${sizeName}: ${formatNumber(node.counts[sizeName])}`),
      marker: {
        color: colour, size: nodes.map((node) => 2 * node.radius * view.scale),
        opacity: indices.map((index) => (isHighlighted(index) ? 1 : 0.2)),
        line: {
          color: indices.map((index) => (index === view.selectedIndex || view.scene.nodes[index].is_seed ? TEXT_COLOUR : "#fff")),
          width: indices.map((index) => (index === view.selectedIndex ? 3 : view.scene.nodes[index].is_seed ? 1.5 : 0.7)),
        },
      },
    };
  });
}

function buildLabelTrace(visible, isHighlighted) {
  const { labels, nodes } = view.scene;
  const zoomLevel = labels.findLast(([zoom]) => zoom <= view.scale) ?? labels[0];
  const visibleLabels = zoomLevel[1].filter(([index]) => visible.has(index));
  view.labels = visibleLabels;
  const getColumn = (index) => visibleLabels.map((label) => label[index]);
  return {
    type: "scatter", mode: "text", hoverinfo: "skip", x: getColumn(3), y: getColumn(4),
    textposition: getColumn(5),
    text: visibleLabels.map(([index, text]) =>
      nodes[index].url ? `<a href="${PLACEHOLDER_URL}${index}" target="_blank">${escapeForPlotly(text)}</a>` : escapeForPlotly(text)),
    textfont: {
      size: getColumn(2).map((size) => size * Math.min(view.scale, 1)),
      color: getColumn(0).map((index) => (isHighlighted(index) ? TEXT_COLOUR : "#b4bac3")),
    },
  };
}

// Plotly would encode a URL a second time, so it gets a placeholder, which is replaced here.
// Plotly also cannot rotate a point's text, which radial labels require.
function patchLabels() {
  for (const [index, text] of plot.querySelectorAll(".textpoint text").entries()) {
    const [, , , , , side = "", angle] = view.labels[index] ?? [];
    text.style.rotate = angle ? `${angle}deg` : "";
    text.style.transformOrigin = side.endsWith("left") ? "right" : "left";
  }
  for (const link of plot.querySelectorAll(".textpoint a")) {
    const href = link.href.baseVal;
    if (href.startsWith(PLACEHOLDER_URL)) link.href.baseVal = view.scene.nodes[href.slice(PLACEHOLDER_URL.length)].url;
  }
}

function getFullView() {
  const scale = Math.min(plot.clientWidth / data.width, plot.clientHeight / view.scene.height);
  return getViewAround(data.width / 2, view.scene.height / 2, scale);
}

function getViewAround(x, y, scale) {
  const halfWidth = plot.clientWidth / scale / 2, halfHeight = plot.clientHeight / scale / 2;
  return [[x - halfWidth, x + halfWidth], [y + halfHeight, y - halfHeight]];
}

function drawMap([x, y] = [plot.layout.xaxis.range, plot.layout.yaxis.range]) {
  resetWheelZoom();
  view.scale = plot.clientWidth / (x[1] - x[0]);
  // The size legend is valid only at the full view, because nodes scale with the zoom.
  const [[left, right]] = getFullView();
  getElement("size-key").style.visibility = Math.abs((right - left) / (x[1] - x[0]) - 1) < 0.05 ? "" : "hidden";
  const visible = getVisibleNodes();
  const highlighted = new Set([view.selectedIndex, ...getSelectedTies().flatMap((tie) => tie.slice(0, 2))]);
  const isHighlighted = (index) => view.selectedIndex === null || highlighted.has(index);
  const layout = {
    width: plot.clientWidth, height: plot.clientHeight, margin: { l: 0, r: 0, t: 0, b: 0 },
    xaxis: { visible: false, range: x }, yaxis: { visible: false, range: y },
    font: { family: FONT },
    showlegend: false, dragmode: "pan", hovermode: "closest", hoverdistance: 6,
    hoverlabel: { bgcolor: "#fff", bordercolor: "#c9ced6", font: { color: TEXT_COLOUR } },
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
  };
  drawTies(visible, x, y);
  drawStatusMarks(visible, isHighlighted);
  const config = { scrollZoom: false, displayModeBar: false, doubleClick: false, showSendToCloud: false };
  return Plotly.react(plot, [...buildNodeTraces(visible, isHighlighted), buildLabelTrace(visible, isHighlighted)], layout, config).then(() => {
    plot.querySelector(".main-svg").after(statusLayer); // above the nodes, and below Plotly's hover label
    patchLabels();
  });
}

function zoomBy(factor) {
  const [x, y] = [plot.layout.xaxis.range, plot.layout.yaxis.range];
  drawMap(getViewAround((x[0] + x[1]) / 2, (y[0] + y[1]) / 2, view.scale * factor));
}

// Wheel events only apply a CSS transform. The map is redrawn 200 ms after the last event.
const wheel = { factor: 1, x: 0, y: 0, timer: 0 };

function handleWheel(event) {
  event.preventDefault();
  const box = stage.parentNode.getBoundingClientRect();
  const delta = Math.max(-100, Math.min(event.deltaY * (event.deltaMode ? 30 : 1), 100));
  const targetScale = view.scale * wheel.factor * Math.exp(-delta / 700);
  const step = Math.max(0.1, Math.min(targetScale, 100)) / view.scale / wheel.factor;
  wheel.factor *= step;
  wheel.x += (event.clientX - box.left - wheel.x) * (1 - step);
  wheel.y += (event.clientY - box.top - wheel.y) * (1 - step);
  stage.className = "moving";
  stage.style.transform = `translate(${wheel.x}px, ${wheel.y}px) scale(${wheel.factor})`;
  clearTimeout(wheel.timer);
  wheel.timer = setTimeout(() => {
    const scale = view.scale * wheel.factor, { xaxis, yaxis } = plot.layout;
    drawMap(getViewAround(xaxis.range[0] + (plot.clientWidth / 2 - wheel.x) / scale,
      yaxis.range[1] + (plot.clientHeight / 2 - wheel.y) / scale, scale));
  }, 200);
}

function resetWheelZoom() {
  clearTimeout(wheel.timer);
  Object.assign(wheel, { factor: 1, x: 0, y: 0 });
  stage.className = stage.style.transform = "";
}

// The legend

function setColourScheme(index) {
  view.categories = view.scene.colourSchemes[index][1];
  view.hiddenCategories.clear();
  // The web app embeds this page, and builds its download links from these options.
  if (parent !== window) parent.postMessage({ kind: view.scene.kind, ...view.scene.colourSchemeOptions[index] }, "*");
  getElement("legend").replaceChildren(...view.categories.map(([name, colour, nodes]) => {
    const box = createElement("input", { type: "checkbox", checked: true });
    box.style.setProperty("--colour", colour);
    box.onchange = () => { view.hiddenCategories[box.checked ? "delete" : "add"](name); drawMap(); };
    return createElement("label", {}, box, name, createElement("small", {}, formatNumber(nodes.length)));
  }));
}

function showStatusLegend() {
  getElement("status-key").replaceChildren(...view.scene.statusMarks.map(([label, holeRadius, symbol]) => {
    const icon = createSvgElement("svg", { viewBox: "-1 -1 2 2", "aria-hidden": true });
    icon.append(createSvgElement("circle", { r: 1, fill: "#9aa1ab" }),
      ...buildStatusMarks(holeRadius, symbol, [{ x: 0, y: 0, radius: 1 }], 1));
    return createElement("span", {}, icon, label);
  }));
}

function showSizeLegend() {
  const { sizeLegend, sizeName } = view.scene;
  const circles = sizeLegend.map(([value, radius]) => {
    const circle = createElement("i", {});
    circle.style.width = circle.style.height = `${2 * radius * view.scale}px`;
    return createElement("span", {}, circle, formatNumber(value));
  });
  getElement("size-key").replaceChildren(createElement("span", { title: data.sizeDescriptions[sizeName] }, `Area: ${sizeName}`), ...circles);
}

// The panel

function buildLinkList([source, target, weight]) {
  const { nodes } = view.scene;
  const links = data.links[view.scene.links][`${nodes[source].key} ${nodes[target].key}`] ?? [];
  const stripScheme = (url) => url.replace(/^https?:\/\//, "");
  const items = links.map(([from, to, text, region, hidden]) => createElement("li", {},
    createElement("q", {}, text || "no anchor text"),
    createElement("small", {}, ` ${region}${hidden ? ", hidden" : ""}`),
    createElement("div", {}, "on ", createExternalLink(data.urls[from], stripScheme(data.urls[from]))),
    createElement("div", {}, "to ", createExternalLink(data.urls[to], stripScheme(data.urls[to])))));
  if (links.length < weight) {
    items.push(createElement("li", {}, `${formatNumber(weight - links.length)} more in links.csv`));
  }
  return createElement("ul", { className: "evidence" }, ...items);
}

function buildTieRows(end) {
  const ties = view.scene.ties.filter((tie) => tie[1 - end] === view.panelIndex);
  ties.sort((a, b) => b[2] - a[2] || a[end] - b[end]);
  return ties.map((tie) => {
    const links = `${formatNumber(tie[2])} link${tie[2] === 1 ? "" : "s"}`;
    const name = createElement("span", {}, view.scene.nodes[tie[end]].name);
    const row = createElement("details", {}, createElement("summary", {}, name, createElement("small", {}, links)));
    row.addEventListener("toggle", () => row.append(buildLinkList(tie)), { once: true });
    return row;
  });
}

function buildMemberRows(members) {
  return members.map(([name, url, note]) => createElement("div", {}, createExternalLink(url, name), createElement("small", {}, note)));
}

function showActor(index) {
  view.panelIndex = index;
  const node = view.scene.nodes[index];
  getElement("panel").hidden = !node;
  if (!node) return;
  getElement("actor-name").replaceChildren(createExternalLink(node.url, node.name));
  getElement("actor-title").textContent = node.title;
  getElement("actor-about").textContent = node.summary;
  getElement("actor-counts").replaceChildren(...Object.entries(node.counts).map(([name, value]) =>
    createElement("div", { title: data.sizeDescriptions[name] ?? "" }, createElement("dd", {}, formatNumber(value)), createElement("dt", {}, name))));
  getElement("members").replaceChildren(...buildMemberRows(node.members));
  for (const [end, id] of ["in", "out"].entries()) {
    const rows = buildTieRows(end);
    getElement(`ties-${id}`).replaceChildren(...rows);
    getElement(`count-${id}`).textContent = `${formatNumber(rows.length)} on this map`;
  }
}

function selectNode(index, range) {
  view.selectedIndex = index;
  if (index !== null) showActor(index);
  getElement("clear").hidden = index === null;
  drawMap(range);
}

function searchNodes(text) {
  const query = text.trim().toLowerCase(), { nodes, labels } = view.scene;
  const predicates = [(node) => node.name.toLowerCase() === query,
    (node) => node.sites.includes(query), (node) => node.name.toLowerCase().includes(query),
    (node) => node.sites.some((site) => site.includes(query)), (node) => node.title.toLowerCase().includes(query),
    (node) => node.members.some(([name]) => name.toLowerCase().includes(query))];
  const index = predicates.map((predicate) => nodes.findIndex(predicate)).find((match) => match >= 0);
  getElement("search-note").textContent = query && index === undefined ? "Not on this map" : "";
  if (!query || index === undefined) return selectNode(null, getFullView());
  // Zoom in until the node's label is visible.
  const [zoom] = labels.find(([, visibleLabels]) => visibleLabels.some((label) => label[0] === index)) ?? labels.at(-1);
  selectNode(index, zoom > 1 ? getViewAround(nodes[index].x, nodes[index].y, zoom * 1.01) : getFullView());
}

function setScene(index) {
  const schemeName = getElement("colouring").value;
  view.scene = data.scenes[index];
  view.selectedIndex = null;
  getElement("clear").hidden = true;
  getElement("search").value = "";
  getElement("caption").textContent = view.scene.caption;
  getElement("colouring").replaceChildren(...view.scene.colourSchemes.map(([name]) => new Option(name)));
  getElement("names").replaceChildren(...view.scene.nodes.map((node) => new Option(node.name)));
  for (const [tabIndex, tab] of [...getElement("tabs").children].entries()) tab.ariaPressed = tabIndex === index;
  const { land, nodes, colourSchemes, unlocatedSites, unlocatedCount } = view.scene;
  getElement("colour-choice").hidden = getElement("legend").hidden = land.length > 0;
  getElement("seed-key").hidden = !nodes.some((node) => node.is_seed);
  getElement("size-key").hidden = !nodes.length;
  getElement("unplaced").hidden = !unlocatedCount;
  getElement("unplaced").firstChild.textContent = `Sites not placed (${formatNumber(unlocatedCount)})`;
  getElement("unplaced").lastChild.replaceChildren(...buildMemberRows(unlocatedSites));
  getElement("colouring").selectedIndex = Math.max(colourSchemes.findIndex(([name]) => name === schemeName), 0);
  setColourScheme(getElement("colouring").selectedIndex);
  showStatusLegend();
  showActor(0);
  return drawMap(getFullView()).then(showSizeLegend);
}

getElement("tabs").append(...data.scenes.map((scene, index) =>
  createElement("button", { onclick: () => setScene(index) }, scene.name)));
getElement("colouring").onchange = (event) => { setColourScheme(event.target.selectedIndex); drawMap(); };
getElement("search").oninput = (event) => searchNodes(event.target.value);
getElement("links-in").onchange = getElement("links-out").onchange = () => selectNode(view.panelIndex);
getElement("clear").onclick = () => selectNode(null);
getElement("zoom-in").onclick = () => zoomBy(1.5);
getElement("zoom-out").onclick = () => zoomBy(1 / 1.5);
getElement("zoom-whole").onclick = () => drawMap(getFullView());
new MutationObserver(patchLabels).observe(plot, { childList: true, subtree: true });
stage.parentNode.addEventListener("wheel", handleWheel, { passive: false });
addEventListener("resize", () => plot.clientWidth && drawMap(getFullView()).then(showSizeLegend));

setScene(0).then(() => {
  plot.on("plotly_click", ({ points: [point] }) => selectNode(point.customdata === view.selectedIndex ? null : point.customdata));
  const syncTieLayer = () => moveTies(plot._fullLayout.xaxis.range[0], plot._fullLayout.yaxis.range[1]);
  plot.on("plotly_relayouting", syncTieLayer);
  plot.on("plotly_relayout", syncTieLayer);
  plot.dataset.ready = "true";
});
