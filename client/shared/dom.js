const SVG = "http://www.w3.org/2000/svg";

/** An element. Strings among its children become text, never markup. */
export function el(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  Object.assign(element.style, style);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const byId = (id) => document.getElementById(id);

export function card(title, ...children) {
  return el("section", { className: "card" }, title && el("h2", {}, title), ...children);
}

/** A picture of one path, which stretches to fill its box. */
export function shape(className, viewBox, outline) {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  const attributes = { class: className, viewBox, preserveAspectRatio: "none", "aria-hidden": true };
  for (const [name, value] of Object.entries(attributes)) picture.setAttribute(name, value);
  path.setAttribute("d", outline);
  picture.append(path);
  return picture;
}
