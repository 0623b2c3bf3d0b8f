// The roofline, and time against energy.
function drawRoofline({ gb, gflop, points }) {
  const ridge = gflop / gb;
  const below = (values) => 10 ** Math.floor(Math.log10(Math.min(...values) / 1.2));
  const above = (values) => 10 ** Math.ceil(Math.log10(Math.max(...values) * 1.2));
  const across = [ridge, ...points.map(({ x }) => x)];
  const [left, right] = [below(across), above(across)];
  const roof = [left, ridge, right].map((x) => ({ x, y: Math.min(gflop, x * gb) }));
  const short = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });
  const rate = (giga) => (giga < 1000 ? `${short(giga)} GFLOP/s` : `${short(giga / 1000)} TFLOP/s`);
  const colored = (name) => ({ borderColor: themeColor(name), backgroundColor: themeColor(name) });
  const datasets = [
    ...points.map((point) => ({
      label: `${point.name}: ${rate(point.y)} at ${short(point.x)} a byte`,
      data: [point],
      pointRadius: 6,
      ...colored(point.name === "winner" ? "good" : "accent"),
    })),
    { label: `roof: ${short(gb)} GB/s, ${rate(gflop)}`, data: roof, showLine: true, pointRadius: 0, ...colored("faint") },
  ];
  const axis = (text, min, max, callback) => {
    const values = Array.from({ length: Math.round(Math.log10(max / min)) + 1 }, (_, step) => min * 10 ** step);
    const afterBuildTicks = (scale) => (scale.ticks = values.map((value) => ({ value })));
    return { type: "logarithmic", min, max, afterBuildTicks, title: { display: true, text }, ticks: { callback } };
  };
  const up = [...roof, ...points].map(({ y }) => y);
  const x = axis("operations for each byte of DRAM traffic", left, right, short);
  const y = axis("", below(up), above(up), rate);
  const plugins = { legend: { display: true, labels: { usePointStyle: true } }, tooltip: { enabled: false } };
  const canvas = reveal("roofline").querySelector("canvas");
  new Chart(canvas, { type: "scatter", data: { datasets }, options: { parsing: false, scales: { x, y }, plugins } });
}

function drawFrontier() {
  const time = run.others.findIndex(({ unit }) => unit === "ms");
  const pointOf = (entry) => ({ x: entry.others[time], y: entry.value, entry });
  const line = bestLine(run.frontier.map((rank) => pointOf(run.entries[rank - 1])));
  const callback = (value) => figureText(value, run.others[time], (scaled) => Number(scaled.toPrecision(4)));
  const x = { grace: "3%", ticks: { callback, maxTicksLimit: 7 } };
  drawScatter(reveal("frontier").querySelector("canvas"), [line, { ...cloud(ranked.map(pointOf)), pointRadius: 4 }], x);
}
