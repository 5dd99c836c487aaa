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
