/** Takes the server's token, from a link or as it was pasted. */

import { byId } from "../shared/dom.js";
import { request, token } from "./api.js";
import { say } from "./screen.js";

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** What the text may stand for. A token may itself hold a % or a quote, so the text as it is comes too. */
function readings(pasted) {
  const text = pasted.replace(/\p{Cf}/gu, "").trim();
  const bare = text.replace(/^.*[#?&]token=|^Bearer\s+/i, "").replace(/^(["'`])(.*)\1$/, "$2");
  const all = [decoded(bare).trim(), bare, text];
  return [...new Set(all)].filter((each) => /^[ -~]+$/.test(each));
}

/** Keeps the first reading that the server does not refuse, and tells whether there was one. */
export async function tryToken(pasted) {
  for (const bearer of readings(pasted)) {
    const refusal = await request("v1/status", { bearer }).catch((error) => error);
    if (refusal.status !== 401) {
      token.set(bearer);
      return true;
    }
  }
  say("notice", "That is not this server's token.");
  return false;
}

export function onUnlock(unlocked) {
  byId("unlock").onsubmit = async (event) => {
    event.preventDefault();
    if (!(await tryToken(event.target.token.value))) return;
    event.target.reset();
    unlocked();
  };
}
