// Line charts, from the figures in #charts-data.
"use strict";

// Returns the trace of the band `ys` ± `errors`. On a log axis its lower edge is kept above zero.
function buildErrorBand(xs, ys, errors, isLog) {
  const indices = [...xs.keys()].filter((index) => errors[index] !== null && (ys[index] > 0 || !isLog));
  const reversedIndices = indices.toReversed();
  return { type: "scatter", mode: "none", fill: "toself", hoverinfo: "skip", showlegend: false, x: [...indices, ...reversedIndices].map((index) => xs[index]),
    y: [...indices.map((index) => ys[index] + errors[index]), ...reversedIndices.map((index) => Math.max(ys[index] - errors[index], isLog ? ys[index] / 10 : 0))] };
}

// `log` names the axes of counts that are logarithmic, and `powerAxes` those that span many orders of magnitude.
for (const { title, x, y, log, powerAxes = "", series, containerId = "line-charts" } of JSON.parse(getElement("charts-data").textContent)) {
  const container = createElement("div", {});
  getElement(containerId).append(createElement("figure", {}, createElement("h3", {}, title), container));
  const getAxisScale = (name) => log.includes(name) ? { type: "log", dtick: "D2", tickformat: ",d", minorloglabels: "complete" }
    : powerAxes.includes(name) ? { type: "log", dtick: 1, exponentformat: "power" } : { rangemode: "tozero" };
  const buildAxis = (text, name) => ({ title: { text, standoff: 6 }, fixedrange: true, zeroline: false, automargin: true, ...getAxisScale(name) });
  const isLog = getAxisScale("y").type === "log";
  const bands = series.flatMap(([, xs, ys, color, { errors } = {}], index) =>
    errors ? [{ ...buildErrorBand(xs, ys, errors, isLog), fillcolor: `${color}2e`, legendgroup: `${index}` }] : []);
  const lines = series.map(([name, xs, ys, color, { errors, dash } = {}], index) => ({ type: "scatter", mode: xs.length > 60 ? "lines" : "lines+markers",
    name: escapeForPlotly(name), x: xs, y: isLog ? ys.map((value) => value || null) : ys, line: { color, dash, width: 2 }, marker: { size: 5 }, ...(errors && { legendgroup: `${index}`, yhoverformat: ".3~r" }) }));
  // After all the figures are in the grid, so that each has its final width.
  queueMicrotask(() => Plotly.newPlot(container, [...bands, ...lines], {
    height: 330, margin: { l: 60, r: 14, t: 30, b: 44 }, font: { family: FONT, size: 12, color: "#1c2430" }, hovermode: "x unified",
    showlegend: series.length > 1, legend: { orientation: "h", y: 1, yanchor: "bottom", traceorder: "normal" }, xaxis: buildAxis(x, "x"), yaxis: buildAxis(y, "y"),
  }, { displayModeBar: false, responsive: true, showSendToCloud: false }).then(() => (container.dataset.ready = "true")));
}
