/** The server's answer to a request that it refused. Its status is 0 if it could not be reached. */
class Refusal extends Error {
  constructor(message, status, retryAfterS) {
    super(retryAfterS ? `${message} Try again in ${retryAfterS} s.` : message);
    this.status = status;
  }
}

const api = {
  /** It arrives in the link's fragment, which no server sees, and lasts as long as the tab. */
  get token() { return sessionStorage.getItem("token"); },
  set token(value) { sessionStorage.setItem("token", value); },

  async request(path, method = "GET", body = undefined) {
    const headers = { ...(this.token && { Authorization: `Bearer ${this.token}` }), ...(body && { "Content-Type": "application/json" }) };
    const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
      throw new Refusal("The server cannot be reached.", 0);
    });
    if (response.ok) return response;
    const { detail } = await response.json().catch(() => ({}));
    throw new Refusal(detail ?? `The server answered ${response.status}.`, response.status, response.headers.get("Retry-After"));
  },

  async json(...request) {
    return (await this.request(...request)).json();
  },

  socket(path) {
    const url = new URL(path, location.href);
    url.protocol = url.protocol.replace("http", "ws");
    if (this.token) url.searchParams.set("token", this.token);
    return Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
  },
};
