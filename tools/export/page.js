// Lays out the report. Text from the trace only ever becomes a text node or a title.
"use strict";

/** @typedef {{key: string, heading: string, cell: string, always: boolean}} Column */
/** @typedef {Record<string, any>} Row */

const data = JSON.parse(document.getElementById("data").textContent);
const FIRST_ROWS = 15;
const MOST_LANES = 14;
const KINDS = ["jit", "library", "process", "load", "rest"];
/** @type {(id: string) => void} */
let openImage = () => {};

/** @type {(tag: string, properties: object, ...children: (Node|string)[]) => HTMLElement} */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @type {(value: number, base: number, units: string[]) => string} */
function scaled(value, base, units) {
  let unit = 0;
  for (; value >= base - 0.5 && unit < units.length - 1; unit++) value /= base;
  return value ? `${unit && value < 1000 ? value.toPrecision(3) : Math.round(value)} ${units[unit]}` : "0";
}

/** @type {Record<string, (value: any) => string>} */
const FORMATS = {
  text: value => (Array.isArray(value) ? value.join(" ") : String(value)),
  file: value => value.split("/").pop(),
  tally: counts => Object.entries(counts).filter(([, n]) => n).map(([name, n]) => (n > 1 ? `${n} ${name}` : name)).join(", "),
  number: String,
  count: value => value.toLocaleString("en"),
  size: value => scaled(value, 1024, ["B", "KiB", "MiB", "GiB"]),
  duration: value => scaled(value, 1000, ["ns", "\u00b5s", "ms", "s"]),
  share: value => `${Math.round(value * 100)}%`,
};

/** @type {(row: Row, column: Column) => string} */
const cellText = (row, column) => (row[column.key] == null ? "" : FORMATS[column.cell](row[column.key]));
/** @type {(column: Column) => boolean} */
const isNumeric = column => !["text", "file", "tally"].includes(column.cell);

/** @type {(id: string, title: string, ...children: Node[]) => void} */
function addSection(id, title, ...children) {
  document.getElementById("contents").append(element("a", { href: `#${id}` }, title.split(",")[0]), " ");
  document.getElementById("report").append(element("section", { id }, element("h2", {}, title), ...children));
}

/** @type {(finding: Row) => HTMLElement} */
function findingBox(finding) {
  return element("div", { className: `finding ${finding.severity}` },
    element("b", {}, `${finding.severity}[${finding.rule}] `), element("b", {}, finding.message),
    element("pre", { className: "faint" }, finding.evidence.join("\n")),
    element("pre", {}, finding.fixes.map((fix, i) => `${i ? " or" : "fix"}: ${fix}`).join("\n")));
}

function addFindings() {
  const notes = data.findings.filter(finding => finding.severity === "note");
  const serious = data.findings.filter(finding => finding.severity !== "note");
  const folded = element("details", { open: notes.length <= 2 && !serious.length },
    element("summary", {}, `${notes.length} note${notes.length > 1 ? "s" : ""}`), ...notes.map(findingBox));
  addSection("findings", "Findings", ...serious.map(findingBox),
    ...(serious.length ? [] : [element("p", {}, "No errors or warnings.")]), ...(notes.length ? [folded] : []));
}

/** @type {(id: string, label: string, properties?: object) => HTMLElement} */
function imageLink(id, label, properties = {}) {
  const onclick = event => {
    event.preventDefault();
    event.stopPropagation();
    openImage(id);
  };
  return element("a", { ...(id ? { href: "#images", onclick } : {}), ...properties }, label);
}

/** @type {(spans: Row[], from: number, until: number) => HTMLElement} */
function lane(spans, from, until) {
  return element("div", { className: "lane" }, ...spans.map(span => {
    const title = `${span.lane}${span.image ? `, image ${span.image}` : ""}: ${FORMATS.duration(span.ns)} at ${FORMATS.duration(span.at_ns)}`;
    const bar = imageLink(span.image, "", { className: span.kind, title, tabIndex: -1 });
    bar.style.left = `${(100 * (span.at_ns - from)) / (until - from)}%`;
    bar.style.width = `${(100 * span.ns) / (until - from)}%`;
    return bar;
  }));
}

function timelineLanes() {
  /** @type {(spans: Row[]) => number} */
  const total = spans => spans.reduce((sum, span) => sum + span.ns, 0);
  const byName = new Map();
  for (const span of data.timeline) {
    if (!byName.has(span.lane)) byName.set(span.lane, []);
    byName.get(span.lane).push(span);
  }
  const lanes = [...byName].sort((a, b) => total(b[1]) - total(a[1]));
  if (lanes.length > MOST_LANES) lanes.push(["other files", lanes.splice(MOST_LANES - 1).flatMap(([, spans]) => spans)]);
  // From the first build until nearly all building is done, so that a late load does not squeeze the rest.
  const ordered = [...data.timeline].sort((a, b) => a.at_ns + a.ns - b.at_ns - b.ns);
  let left = 0.995 * total(ordered);
  const last = ordered.find(span => (left -= span.ns) <= 0);
  const from = Math.min(...ordered.map(span => span.at_ns));
  const until = from + (1.02 * (last.at_ns + last.ns - from) || 1);
  const ticks = [0, 1, 2, 3, 4].map(i => element("span", {}, FORMATS.duration(from + ((until - from) * i) / 4)));
  return element("div", { className: "lanes" },
    ...lanes.flatMap(([name, spans]) => [element("span", { title: name }, name || "in memory"),
      element("span", { className: "right faint" }, FORMATS.duration(total(spans))), lane(spans, from, until)]),
    element("span", {}), element("span", {}), element("div", { className: "axis" }, ...ticks));
}

function addTimeline() {
  const legend = data.time.map((row, i) => element("span", {}, element("i", { className: KINDS[i] }),
    `${row.activity} `, element("b", {}, FORMATS.duration(row.wall_ns))));
  const shares = data.time.map((row, i) => element("div", { className: KINDS[i], style: `flex: ${row.share}` }));
  addSection("timeline", "Start-up", element("div", { className: "legend" }, ...legend.flatMap(item => [item, " "])),
    element("div", { className: "shares" }, ...shares), ...(data.timeline.length ? [timelineLanes()] : []));
}

/** @type {(title: string, ...content: (Node|string)[]) => HTMLElement[]} */
const detail = (title, ...content) => (content.some(Boolean) ? [element("h3", {}, title), element("pre", {}, ...content)] : []);

/** @type {(image: Row) => HTMLElement[]} */
function imageDetails(image) {
  const links = ids => ids.flatMap(id => [imageLink(id, id), " "]);
  const options = Object.entries(image.options).map(([name, option]) =>
    `${name}: requested ${option.requested ?? "none"}, effective ${option.effective ?? "none"}${option.left_out ? ` (left out: ${option.left_out})` : ""}`);
  const findings = data.findings.filter(finding => finding.message.includes(image.id));
  return [
    ...detail("From", [image.origin, image.caller && `called from ${image.caller}`, image.saved && `saved as ${image.saved}`].filter(Boolean).join("\n")),
    ...detail("Made from", ...links(image.made_from)),
    ...detail("Went into", ...links(data.images.filter(other => other.made_from.includes(image.id)).map(other => other.id))),
    ...detail("Options", [...options, ...image.flags].join("\n")),
    ...findings.flatMap(finding => detail(finding.message, finding.evidence.join("\n"))),
    ...detail("Error log", image.error_log),
    ...detail("Info log", image.info_log),
    ...detail("Kernels", data.kernels.filter(kernel => kernel.image === image.id).map(kernel => kernel.name).join("\n")),
  ];
}

/** @type {(kernel: Row) => HTMLElement[]} */
const kernelDetails = kernel => [...detail("Name", kernel.name), ...detail("Symbol", kernel.symbol),
  ...detail("Image", kernel.image ? imageLink(kernel.image, kernel.image) : ""), ...detail("Source", kernel.source ?? "")];

/** @type {(row: Row, columns: Column[], details?: (row: Row) => HTMLElement[]) => HTMLElement} */
function tableRow(row, columns, details) {
  const line = element("tr", {}, ...columns.map(column =>
    element("td", { className: isNumeric(column) ? "right" : "", title: isNumeric(column) ? "" : cellText(row, column) }, cellText(row, column))));
  const toggle = () => {
    if (line.nextSibling?.className === "details") line.nextSibling.remove();
    else line.after(element("tr", { className: "details" }, element("td", { colSpan: columns.length }, ...details(row))));
  };
  if (details) Object.assign(line, { className: "opens", tabIndex: 0, onclick: toggle, onkeydown: event => event.key === "Enter" && toggle() });
  return line;
}

/** Returns a function that filters the table and opens its first row.
 * @type {(name: string, hidden?: string[], details?: (row: Row) => HTMLElement[]) => (text: string) => void} */
function addTable(name, hidden = [], details = undefined) {
  const layout = data.layouts[name];
  const rows = [data[name]].flat();
  const columns = layout.columns.filter(column => !hidden.includes(column.key) && (column.always || rows.some(row => !["", "0"].includes(cellText(row, column)))));
  if (!rows.some(row => Object.values(row).some(value => value && value.length !== 0))) return () => {};

  const body = element("tbody", {});
  const filter = element("input", { type: "search", placeholder: "Filter", ariaLabel: `Filter ${name}`, hidden: rows.length < 4 });
  const more = element("button", { className: "more" });
  let shown = FIRST_ROWS;
  const draw = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = rows.filter(row => words.every(word => columns.some(column => cellText(row, column).toLowerCase().includes(word))));
    body.replaceChildren(...found.slice(0, shown).map(row => tableRow(row, columns, details)));
    more.textContent = `Show more (${FORMATS.count(found.length - shown)} left)`;
    more.hidden = found.length <= shown;
  };
  const headings = columns.map(column => {
    const heading = element("th", { className: isNumeric(column) ? "right" : "" }, element("button", {}, column.heading));
    heading.onclick = () => {
      const descends = heading.ariaSort ? heading.ariaSort === "ascending" : isNumeric(column);
      const compare = (a, b) => (isNumeric(column) ? (a[column.key] ?? -1) - (b[column.key] ?? -1) : cellText(a, column).localeCompare(cellText(b, column)));
      headings.forEach(other => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
      rows.sort((a, b) => (descends ? compare(b, a) : compare(a, b)));
      draw();
    };
    return heading;
  });
  filter.oninput = draw;
  more.onclick = () => {
    shown *= 4;
    draw();
  };
  draw();
  const cut = layout.rows > rows.length ? [element("p", { className: "faint" }, `This page has the first ${FORMATS.count(rows.length)} of ${FORMATS.count(layout.rows)}.`)] : [];
  addSection(name, layout.title, filter, element("div", { className: "scroll" }, element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body)), more, ...cut);
  return text => {
    Object.assign(filter, { value: text, hidden: false });
    draw();
    body.firstChild?.click();
    document.getElementById(name).scrollIntoView();
  };
}

document.title = `gpujittrace: ${data.heading}`;
document.getElementById("heading").textContent = data.heading;
if (data.no_code) document.getElementById("report").append(element("p", { className: "faint" }, "All code was left out of this report, in logs too."));
addFindings();
addTimeline();
addTable("origins");
openImage = addTable("images", ["made_from", "caller", "saved"], imageDetails);
addTable("kernels", ["image", "source", "max_threads"], kernelDetails);
for (const name of ["calls", "errors", "compilers", "driver", "streams", "events", "handles", "processes", "devices", "environment"]) addTable(name);
