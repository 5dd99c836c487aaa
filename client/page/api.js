/** Requests to the server, with its token. */

const RETRY_MS = 1000;
const PASSING = [0, 429, 502, 503, 504];

/** The server's answer to a request that it refused. Its status is 0 if it could not be reached. */
export class Refusal extends Error {
  constructor(message, { status = 0, retryAfterS, mistakes = [] } = {}) {
    super(retryAfterS ? `${message} Try again in ${retryAfterS} s.` : message);
    Object.assign(this, { status, mistakes });
  }
}

/** It lasts as long as the tab, or until the server refuses it. */
export const token = {
  get: () => sessionStorage.getItem("token"),
  set: (value) => sessionStorage.setItem("token", value),
  forget: () => sessionStorage.removeItem("token"),
};

export async function request(path, { method = "GET", body, signal, bearer = token.get() } = {}) {
  const headers = {
    ...(bearer && { Authorization: `Bearer ${bearer}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) }).catch(() => {
    throw new Refusal("The server cannot be reached.");
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401 && bearer === token.get()) token.forget();
  const { detail, mistakes } = await response.json().catch(() => ({}));
  const retryAfterS = response.headers.get("Retry-After");
  throw new Refusal(detail ?? `The server answered ${status}.`, { status, retryAfterS, mistakes });
}

export const get = async (path, options) => (await request(path, options)).json();
export const post = (path, body) => get(path, { method: "POST", body });

/** Asks again for as long as the server is away or busy, until `signal` aborts. */
export async function patiently(path, signal) {
  for (;;) {
    try {
      return await request(path, { signal });
    } catch (error) {
      if (signal.aborted || !PASSING.includes(error.status)) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

export const callPath = (callId) => `v1/calls/${encodeURIComponent(callId)}`;
export const resultPath = (callId) => `v1/results/${encodeURIComponent(callId)}`;

export function openSocket(path) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  if (token.get()) url.searchParams.set("token", token.get());
  return Object.assign(new WebSocket(url), { binaryType: "arraybuffer" });
}
