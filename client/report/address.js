/** The address's fragment is `#CALL?t=SECONDS` for a call, and `#?q=WORDS&only=GROUP` for the list. */
export function readAddress() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/s);
  const values = new URLSearchParams(query);
  const at = Number.parseFloat(values.get("t"));
  return {
    anchor: decoded(path),
    at: Number.isFinite(at) ? at : null,
    filter: { q: values.get("q") ?? "", only: values.get("only") ?? "", all: values.has("all") },
  };
}

export function callAddress(anchor, at) {
  return `#${encodeURIComponent(anchor)}${at == null ? "" : `?t=${at}`}`;
}

export function listAddress({ q, only, all }) {
  const query = new URLSearchParams({ ...(q && { q }), ...(only && { only }), ...(all && { all: 1 }) });
  return `#${`${query}` && `?${query}`}`;
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
