/** An element. Strings among its children become text, never markup. */
function el(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  Object.assign(element.style, style);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const byId = (id) => document.getElementById(id);
