// Building blocks. Text only ever enters the page as text nodes and attribute values.

const MARKS = { pass: "✓", flaky: "~", fail: "✕", error: "!" };

const byId = (id) => document.getElementById(id);
const isPresent = (part) => part !== null && part !== undefined && part !== false && part !== "";
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) {
    if (isPresent(child)) node.append(child);
  }
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function statusMark(status) {
  return html("i", { role: "img", "aria-label": status }, MARKS[status]);
}

// The JSON that the element with this id holds, gzipped and in base64.
async function unpack(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}
