// One episode: its video, timeline and charts, which all follow one cursor.

const EVENT_TONES = {
  stage: "success",
  grasped: "tone-0",
  released: "tone-0",
  dropped: "failure",
  missed_grasp: "caution",
  wrong_object: "caution",
  collision: "failure",
  appliance: "tone-2",
};
const TILE_PIXELS = 128;
const TONES = { success: "success", policy_failure: "failure", simulator_failure: "caution" };

const words = (code) => code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
const outcomeOf = (episode) => words(episode.reason ?? "success");
const timeOf = (episode, step) => `${(step * episode.stepSeconds).toFixed(1)} s`;
const keyOf = ({ result }) => (KEYS.length > 1 ? [html("span", { class: `key tone-${result % 6}` }, KEYS[result]), " "] : []);
const absent = (...children) => html("p", { class: "absent" }, ...children);
const fact = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));

function videoOf(episode) {
  const command = html("code", {}, `trivet replay ${episode.run} ${episode.task} ${episode.index}`);
  if (!episode.video) return absent("Not filmed. To film it: ", command);
  const id = `video-${episode.video.embedded}`;
  const src = episode.video.link ?? (document.getElementById(id) ?? document.getElementById("videos").content.getElementById(id)).src;
  const error = ({ target }) => target.replaceWith(absent("This video is in the run folder, or this browser cannot play it. To film it: ", command));
  return html("video", { src, controls: "", muted: "", playsinline: "", preload: "auto", error });
}

function timelineOf(episode, events, onSeek) {
  const ending = episode.outcome === "success" ? "Success" : `Ended: ${episode.ending.replaceAll("_", " ")}`;
  const last = { step: episode.steps, tone: TONES[episode.outcome], text: ending };
  const rows = [{ step: 0, tone: "plain", text: "Start" }, ...events, last].map(({ step, tone, text }) => {
    const click = () => onSeek(step);
    return html("li", {}, html("button", { class: tone, click }, html("time", {}, timeOf(episode, step)), html("i"), html("span", {}, text)));
  });
  const leftOut = episode.details?.eventsLeftOut;
  if (leftOut) rows.splice(rows.length / 2, 0, html("li", { class: "absent" }, `${leftOut} more events are in the episode's file.`));
  return html("ol", { class: "timeline", "aria-label": "Events" }, rows);
}

/** What the policy was given. The pictures are tiles of one image, with a row for each moment. */
function inputsOf(episode, onSeek) {
  const { inputs, pictures } = episode.details;
  const moments = inputs.map(({ step, instruction, state, sensors }, row) => {
    const tiles = Object.entries(pictures ? sensors : {}).map(([name, form], column) => {
      const style = `object-position:${-column * TILE_PIXELS}px ${-row * TILE_PIXELS}px`;
      const image = html("img", { src: `data:image/webp;base64,${pictures}`, alt: `${name} at step ${step}`, style });
      return html("figure", {}, image, html("figcaption", {}, html("b", {}, name), html("br"), form));
    });
    const lines = Object.entries({ instruction, ...state }).map(([name, text]) => `${name}: ${text ?? "none"}`);
    return html(
      "div",
      { class: "moment" },
      html("button", { class: "button", click: () => onSeek(step) }, `${timeOf(episode, step)}, step ${step}`),
      html("div", { class: "tiles" }, tiles),
      html("pre", {}, html("code", {}, lines.join("\n"))),
    );
  });
  return html("details", { class: "inputs", open: "" }, html("summary", {}, "What the policy was given, after every conversion"), moments);
}

function showEpisode(panel, episode, partners, onChoose) {
  const { details } = episode;
  const events = (details?.events ?? []).map(([step, kind, text]) => ({ step, tone: EVENT_TONES[kind] ?? "plain", text }));
  const video = videoOf(episode);
  const moveCursors = (step) => charts.forEach((each) => each.moveTo(step));
  // Videos play in simulated time.
  const onSeek = (step) => {
    moveCursors(step);
    if (episode.video) video.currentTime = step * episode.stepSeconds;
  };
  const inner = Math.max(panel.clientWidth - 38, 260);
  const width = inner > 640 && details?.plots?.length > 1 ? inner / 2 - 12 : inner;
  const charts = (details?.plots ?? []).map((plot) => chart({ ...episode, plot, events, width, onSeek }));
  for (const name of ["timeupdate", "seeking"]) {
    video.addEventListener(name, () => moveCursors(Math.min(Math.round(video.currentTime / episode.stepSeconds), episode.steps)));
  }

  const parts = [
    html(
      "div",
      { class: "row spread" },
      html("h3", {}, keyOf(episode), episode.task, html("span", { class: "quiet" }, ` episode ${episode.index}`)),
      html("span", { class: `tag ${TONES[episode.outcome]}` }, episode.outcome === "simulator_failure" ? "Simulator failure: " : "", outcomeOf(episode)),
    ),
    episode.instruction && html("blockquote", {}, episode.instruction),
    html(
      "dl",
      { class: "facts" },
      fact("Length", `${timeOf(episode, episode.steps)}, ${episode.steps} steps`),
      fact("Progress", episode.progress === null ? "not measured" : `${Math.round(100 * episode.progress)}%`),
      episode.outcome === "success" && details?.strict != null ? fact("Strict", details.strict ? "yes" : "no") : null,
      Object.entries(details?.facts ?? {}).map(([name, value]) => fact(name, value)),
      details && fact("Start", html("code", {}, details.startHash)),
      partners.map((other) => {
        const button = html("button", { class: `tag partner ${TONES[other.outcome]}`, click: () => onChoose(other) }, outcomeOf(other));
        return fact(`${KEYS[other.result]} on this start`, button);
      }),
    ),
    details?.detail && absent(details.detail),
    html("div", { class: episode.video ? "viewer" : "viewer unfilmed" }, video, timelineOf(episode, events, onSeek)),
    charts.length && html("div", { class: "charts", style: `--columns:${width < inner ? 2 : 1}` }, charts.map((each) => each.element)),
    details?.inputs.length && inputsOf(episode, onSeek),
    html("p", { class: "quiet small" }, "In 3-D: ", html("code", {}, `trivet view ${episode.run} ${episode.task} ${episode.index}`)),
    !details && absent("This episode's events and plots are in the run folder."),
    details?.plots === null && absent("No plots: this episode's .npz file is missing or damaged."),
    ...Object.entries(details?.record ?? {}).map(([name, text]) =>
      html("details", { class: "record" }, html("summary", {}, words(name)), html("pre", {}, html("code", {}, text))),
    ),
  ];
  panel.replaceChildren(...parts.filter(Boolean));
}
