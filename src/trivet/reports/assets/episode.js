// One episode: its video, timeline and charts, which all follow one cursor.

const EVENTS = {
  stage: ["success", "Stage done:"],
  grasped: ["tone-0", "Grasped"],
  released: ["tone-0", "Released"],
  dropped: ["failure", "Dropped"],
  missed_grasp: ["caution", "Missed the grasp of"],
  wrong_object: ["caution", "Grasped the wrong object:"],
  collision: ["failure", "Collision:"],
  appliance: ["tone-2", "Appliance:"],
};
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
    const click = () => onSeek(step / Math.max(episode.steps, 1));
    return html("li", {}, html("button", { class: tone, click }, html("time", {}, timeOf(episode, step)), html("i"), html("span", {}, text)));
  });
  const leftOut = episode.details?.eventsLeftOut;
  if (leftOut) rows.splice(rows.length / 2, 0, html("li", { class: "absent" }, `${leftOut} more events are in the episode's file.`));
  return html("ol", { class: "timeline", "aria-label": "Events" }, rows);
}

function showEpisode(panel, episode, partners, onChoose) {
  const { details } = episode;
  const events = (details?.events ?? []).map(([step, kind, subject]) => {
    const [tone, text] = EVENTS[kind] ?? ["plain", words(kind)];
    return { step, tone, text: `${text} ${subject.replaceAll("_", " ")}` };
  });
  const video = videoOf(episode);
  const onSeek = (share) => {
    charts.forEach((each) => each.moveTo(share));
    if (video.duration && video.paused) video.currentTime = share * video.duration;
  };
  const inner = Math.max(panel.clientWidth - 38, 260);
  const width = inner > 640 && details?.plots?.length > 1 ? inner / 2 - 12 : inner;
  const charts = (details?.plots ?? []).map((plot) => chart({ ...episode, plot, events, width, onSeek }));
  charts.forEach((each) => each.moveTo(0));
  video.addEventListener("timeupdate", () => video.paused || charts.forEach((each) => each.moveTo(video.currentTime / video.duration)));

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
      details && fact("Start", html("code", {}, details.startHash)),
      partners.map((other) => {
        const button = html("button", { class: `tag partner ${TONES[other.outcome]}`, click: () => onChoose(other) }, outcomeOf(other));
        return fact(`${KEYS[other.result]} on this start`, button);
      }),
    ),
    details?.detail && absent(details.detail),
    html("div", { class: episode.video ? "viewer" : "viewer unfilmed" }, video, timelineOf(episode, events, onSeek)),
    charts.length && html("div", { class: "charts", style: `--columns:${width < inner ? 2 : 1}` }, charts.map((each) => each.element)),
    !details && absent("This episode's events and plots are in the run folder."),
    details?.plots === null && absent("No plots: this episode's .npz file is missing or damaged."),
    ...Object.entries(details?.record ?? {}).map(([name, text]) =>
      html("details", { class: "record" }, html("summary", {}, words(name)), html("pre", {}, html("code", {}, text))),
    ),
  ];
  panel.replaceChildren(...parts.filter(Boolean));
}
