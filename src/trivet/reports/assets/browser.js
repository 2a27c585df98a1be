// The list of episodes. Only one page of it is ever in the document, however large the run.
// An address such as #A/OpenDrawer/12?outcome=failure holds all of its state, so reloading and Back restore it.

const PAGE = 50;
const [section, form, list, panel, shown, previous, next] = ["episodes", "filters", "list", "episode", "shown", "previous", "next"].map((id) =>
  document.getElementById(id),
);
const packed = Uint8Array.from(atob(document.getElementById("episode-data").textContent), (letter) => letter.charCodeAt(0));
const lines = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
const episodes = lines.split("\n").filter(Boolean).map((line) => JSON.parse(line)).sort((a, b) => a.position - b.position);
const nameOf = (episode) => `${KEYS[episode.result]}/${encodeURIComponent(episode.task)}/${episode.index}`;
let [matching, page, chosen, shownAddress] = [episodes, 0, undefined, undefined];

function drawList() {
  const onPage = matching.slice(page * PAGE, (page + 1) * PAGE);
  const count = (number) => number.toLocaleString("en");
  shown.textContent = onPage.length ? `${count(page * PAGE + 1)} to ${count(page * PAGE + onPage.length)} of ${count(matching.length)}` : "No episodes";
  previous.disabled = page === 0;
  next.disabled = (page + 1) * PAGE >= matching.length;
  list.replaceChildren(
    ...onPage.map((episode) =>
      html(
        "button",
        { class: `episode ${TONES[episode.outcome]}`, click: () => choose(episode) },
        html("span", {}, keyOf(episode), html("b", {}, episode.task), ` ${episode.index}`),
        html("span", { class: "quiet" }, episode.video ? "video" : ""),
        html("span", {}, outcomeOf(episode)),
        html("span", { class: "quiet" }, timeOf(episode, episode.steps)),
      ),
    ),
  );
  markChosen();
}

/** The list is one tab stop, and the arrow keys move within it. */
function markChosen() {
  const place = matching.indexOf(chosen) - page * PAGE;
  [...list.children].forEach((row, index) => {
    row.setAttribute("aria-current", index === place);
    row.tabIndex = index === (list.children[place] ? place : 0) ? 0 : -1;
  });
}

function matches(episode, filters) {
  const { result, task, outcome = "", text = "", filmed } = Object.fromEntries(filters);
  const outcomes = ["", ...(episode.reason === null ? ["success"] : ["failure", `reason:${episode.reason}`])];
  return (
    (!result || episode.result === Number(result)) &&
    (!task || episode.task === task) &&
    (!filmed || episode.video) &&
    outcomes.includes(outcome) &&
    `${episode.task} ${episode.instruction}`.toLowerCase().includes(text.trim().toLowerCase())
  );
}

const filtersInForm = () => new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
const firstOf = (some) => some.find((episode) => episode.video) ?? some[0];
const addressOf = (episode, filters) => `#${episode ? nameOf(episode) : "episodes"}${filters.size ? `?${filters}` : ""}`;
const isOfTheBrowser = (address) => /[/?]/.test(address);

function showAddress(address) {
  if (address === shownAddress) return;
  const [, name, query] = address.match(/^#?([^?]*)\??(.*)$/s);
  const filters = new URLSearchParams(query);
  const before = { matching, page, chosen, shownAddress };
  for (const field of form.elements) {
    const value = filters.get(field.name) ?? "";
    if (field.type === "checkbox") field.checked = Boolean(value);
    else if (field.value !== value) field.value = value;
  }
  matching = episodes.filter((episode) => matches(episode, filters));
  chosen = name.includes("/") ? episodes.find((episode) => nameOf(episode) === name) : firstOf(matching);
  page = Math.max(0, Math.floor(matching.indexOf(chosen) / PAGE));
  shownAddress = address;
  // Rows that stay keep the keyboard's focus.
  const isSameList = page === before.page && matching.length === before.matching.length && matching.every((each, index) => each === before.matching[index]);
  if (isSameList && before.shownAddress !== undefined) markChosen();
  else drawList();
  const [row, box] = [list.querySelector("[aria-current=true]"), list].map((each) => each?.getBoundingClientRect());
  if (row && (row.top < box.top || row.bottom > box.bottom)) list.scrollTop += row.top - box.top - 100;
  if (!chosen) {
    panel.replaceChildren(absent(name.includes("/") ? `This report has no episode ${name}. Choose one from the list.` : "No episode matches."));
  } else if (chosen !== before.chosen) {
    const start = chosen.details?.startHash;
    const partners = episodes.filter((other) => start && other.result !== chosen.result && other.task === chosen.task && other.index === chosen.index && other.details?.startHash === start);
    showEpisode(panel, chosen, partners, choose);
  }
}

function go(address, { replace = false } = {}) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  showAddress(address);
}

/** A filter that would hide the episode from the list is dropped. */
function choose(episode) {
  const kept = [...filtersInForm()].filter((filter) => matches(episode, [filter]));
  go(addressOf(episode, new URLSearchParams(kept)));
}

function filter(filters, options) {
  go(addressOf(firstOf(episodes.filter((episode) => matches(episode, filters))), filters), options);
}

/** The address of a section leaves the browser as it was when that link was followed. */
function followHistory() {
  if (!isOfTheBrowser(location.hash)) return showAddress(history.state?.address ?? "");
  showAddress(location.hash);
  section.scrollIntoView();
}

function followLink(click) {
  const link = click.target.closest('a[href^="#"]');
  if (!link || click.ctrlKey || click.metaKey || click.shiftKey) return;
  click.preventDefault();
  const address = link.getAttribute("href");
  if (Object.keys(link.dataset).length) filter(new URLSearchParams({ ...link.dataset }));
  else if (isOfTheBrowser(address)) go(address);
  else history.pushState({ address: shownAddress }, "", address);
  (document.getElementById(address.slice(1)) ?? section).scrollIntoView();
}

for (const [button, by] of [[previous, -1], [next, 1]]) {
  button.addEventListener("click", () => {
    page += by;
    drawList();
    list.scrollTop = 0;
  });
}
list.addEventListener("keydown", (press) => {
  const row = { ArrowDown: press.target.nextElementSibling, ArrowUp: press.target.previousElementSibling }[press.key];
  if (!row) return;
  press.preventDefault();
  row.focus();
  row.click();
});
// Each letter of a search does not deserve a step of Back.
form.addEventListener("input", ({ target }) => filter(filtersInForm(), { replace: target.name === "text" && shownAddress.includes("text=") }));
form.addEventListener("submit", (submission) => submission.preventDefault());
document.addEventListener("click", followLink);
addEventListener("popstate", followHistory);
followHistory();
