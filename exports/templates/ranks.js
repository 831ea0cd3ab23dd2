// The chart of ranks over a series of crawls.
"use strict";

{
  const { names, top, lines } = JSON.parse(getElement("chart-data").textContent);
  const lastIndex = names.length - 1;
  const maxRank = Math.min(top, Math.max(...lines.flatMap((line) => line.ranks)));
  const unrankedY = maxRank + 1.5;
  const getY = (rank) => (rank === null || rank > top ? unrankedY : rank);
  const context = document.createElement("canvas").getContext("2d");
  context.font = `13px ${FONT}`;
  const measureText = (text) => context.measureText(text).width + 14;
  const UNRANKED_LABEL = innerWidth < 700 ? "lower, or out " : "lower, or not in the core ";
  const sideMargin = Math.min(Math.max(measureText(UNRANKED_LABEL), ...lines.map(({ name }) => measureText(`${top}. ${name}`))), getElement("chart").clientWidth * 0.38);
  // A name too long for the margin ends in an ellipsis, and is shown in full in the tooltip.
  const truncateLabel = (text) => {
    const characters = [...text];
    if (measureText(text) <= sideMargin) return text;
    while (characters.length > 4 && measureText(`${characters.join("")}…`) > sideMargin) characters.pop();
    return `${characters.join("")}…`;
  };
  const traces = lines.map(({ name, ranks, counts, unfetched }) => {
    const y = ranks.map(getY), rankGain = y[0] - y[lastIndex];
    const color = rankGain > 0 ? "#0072b2" : rankGain < 0 ? "#e69f00" : "#9aa1ab";
    const hasLabel = (index) => y[index] !== unrankedY && (index === 0 || index === lastIndex);
    const formatLabel = (index) => truncateLabel(`${ranks[index]}. ${name}`);
    return {
      type: "scatter", mode: "lines+markers+text", x: names.map((_, index) => index), y, cliponaxis: false,
      line: { color, width: 2 }, marker: { color, size: 9, symbol: unfetched.map((isUnfetched) => (isUnfetched ? "circle-open" : "circle")) },
      text: y.map((_, index) => (hasLabel(index) ? escapeForPlotly(index ? ` ${formatLabel(index)}` : `${formatLabel(index)} `) : "")),
      textposition: y.map((_, index) => (index ? "middle right" : "middle left")),
      hoverinfo: "text",
      hovertext: ranks.map((rank, index) => `<b>${escapeForPlotly(name)}</b><br>` +
        (rank === null ? "not in the core" : `rank ${rank}, inlinks_by_site: ${counts[index]}`)),
    };
  });
  Plotly.newPlot("chart", traces, {
    height: 70 + 26 * unrankedY, margin: { l: sideMargin, r: sideMargin, t: 36, b: 10 }, showlegend: false, hovermode: "closest",
    font: { family: FONT, size: 13, color: TEXT_COLOUR },
    xaxis: { side: "top", tickvals: names.map((_, index) => index), ticktext: names, range: [-0.01, lastIndex + 0.01], zeroline: false, fixedrange: true },
    yaxis: { range: [unrankedY + 0.6, 0.4], tickvals: [unrankedY], ticktext: [UNRANKED_LABEL], showgrid: false, zeroline: false, fixedrange: true },
  }, { displayModeBar: false, responsive: true, showSendToCloud: false });
}
