const views = new Map(JSON.parse(byId("views").textContent).map((view) => [view.result.call_id, view]));
const [summary, call, filter] = ["summary", "call", "filter"].map(byId);
let summaryScroll = 0;

function route() {
  const view = views.get(decodeURIComponent(location.hash.slice(1)));
  if (!summary.hidden) summaryScroll = scrollY;
  call.replaceChildren(...(view ? callView(view) : []));
  [summary.hidden, call.hidden] = [Boolean(view), !view];
  scrollTo(0, view ? 0 : summaryScroll);
}

filter.oninput = () => {
  const wanted = filter.value.toLowerCase();
  for (const row of document.querySelectorAll("#calls tbody tr")) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
};
addEventListener("hashchange", route);
route();
