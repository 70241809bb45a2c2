// Making elements, and writing numbers. Names reach the page only as text nodes.

const SVG = "http://www.w3.org/2000/svg";
const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const withUnit = (value, unit) => `${value}${/^($|°|\/)/.test(unit) ? "" : " "}${unit}`;

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// The first place from `low` on at which a rising column has at least this value, or else `high`.
function firstAtLeast(column, value, low = 0, high = column.length) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (column[middle] < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function nearestPlace(column, value, low = 0, high = column.length) {
  const after = Math.min(firstAtLeast(column, value, low, high), high - 1);
  return after > low && value - column[after - 1] <= column[after] - value ? after - 1 : after;
}
