// The list of episodes. Only one page of it is ever in the document, however large the run.

const PAGE = 50;
const [form, list, panel, shown, previous, next] = ["filters", "list", "episode", "shown", "previous", "next"].map((id) =>
  document.getElementById(id),
);
const packed = Uint8Array.from(atob(document.getElementById("episode-data").textContent), (letter) => letter.charCodeAt(0));
const lines = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
const episodes = lines.split("\n").filter(Boolean).map((line) => JSON.parse(line)).sort((a, b) => a.position - b.position);
const anchorOf = (episode) => `#${KEYS[episode.result]}/${encodeURIComponent(episode.task)}/${episode.index}`;
let [matching, page, chosen] = [episodes, 0, undefined];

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
        { class: `episode ${TONES[episode.outcome]}`, "aria-current": episode === chosen, click: () => choose(episode) },
        html("span", {}, keyOf(episode), html("b", {}, episode.task), ` ${episode.index}`),
        html("span", { class: "quiet" }, episode.video ? "video" : ""),
        html("span", {}, outcomeOf(episode)),
        html("span", { class: "quiet" }, timeOf(episode, episode.steps)),
      ),
    ),
  );
}

function show(episode) {
  chosen = episode;
  [...list.children].forEach((row, index) => row.setAttribute("aria-current", matching[page * PAGE + index] === episode));
  if (!episode) return panel.replaceChildren(absent("No episode matches."));
  const start = episode.details?.startHash;
  const partners = episodes.filter((other) => start && other.result !== episode.result && other.task === episode.task && other.details?.startHash === start);
  showEpisode(panel, episode, partners, choose);
}

function choose(episode) {
  history.replaceState(null, "", anchorOf(episode));
  show(episode);
}

/** Opens the page of the list that holds the episode. */
function reveal(episode) {
  page = Math.max(0, Math.floor(matching.indexOf(episode) / PAGE));
  drawList();
  show(episode);
  const row = list.querySelector("[aria-current=true]");
  list.scrollTop += row ? row.getBoundingClientRect().top - list.getBoundingClientRect().top - 100 : 0;
}

function filter() {
  const { result, task, outcome, text, filmed } = Object.fromEntries(new FormData(form));
  const outcomes = (episode) => ["", ...(episode.reason === null ? ["success"] : ["failure", `reason:${episode.reason}`])];
  matching = episodes.filter(
    (episode) =>
      (!result || episode.result === Number(result)) &&
      (!task || episode.task === task) &&
      (!filmed || episode.video) &&
      outcomes(episode).includes(outcome) &&
      `${episode.task} ${episode.instruction}`.toLowerCase().includes(text.trim().toLowerCase()),
  );
  reveal(matching.find((episode) => episode.video) ?? matching[0]);
}

function openAnchor() {
  const episode = episodes.find((each) => anchorOf(each) === location.hash);
  if (!episode) return;
  form.reset();
  matching = episodes;
  reveal(episode);
  document.getElementById("episodes").scrollIntoView();
}

for (const [button, by] of [[previous, -1], [next, 1]]) {
  button.addEventListener("click", () => {
    page += by;
    drawList();
    list.scrollTop = 0;
  });
}
for (const link of document.querySelectorAll("a[data-task], a[data-outcome]")) {
  link.addEventListener("click", () => {
    form.reset();
    for (const [name, value] of Object.entries(link.dataset)) form.elements[name].value = value;
    filter();
  });
}
list.addEventListener("keydown", (press) => {
  const row = { ArrowDown: press.target.nextElementSibling, ArrowUp: press.target.previousElementSibling }[press.key];
  if (!row) return;
  press.preventDefault();
  row.focus();
  row.click();
});
form.addEventListener("input", filter);
form.addEventListener("submit", (submission) => submission.preventDefault());
addEventListener("hashchange", openAnchor);
filter();
openAnchor();
