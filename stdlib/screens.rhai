// Screen text as it is laid out. A screen has the `lines` that show together, a `start` and `end`, and a `time` to look.

const READ_AT_ONCE = 20; // Seconds. A range this short is read from a few frames, unless the track is there.
const ONE_SLIDE = 120; // So is a range this long, if it is one shot among others.
const TEXT_LINGERS = 0.6; // Seconds that a line of the track may outlast its shot.

fn has_text_track() {
    get_tracks().any(|track| track.name == "text")
}

fn screen_at(time) {
    let span = #{start: max(time - 0.5, 0.0), end: min(time + 0.5, get_video_info().duration)};
    span + #{time: time, lines: read_text(get_frame_at(time)).map(|line| line + span)}
}

fn screens_between(start, end) {
    let duration = get_video_info().duration;
    let from = clamp(float(start ?? 0), 0.0, duration);
    let to = clamp(float(end ?? duration), from, duration);
    let margin = if to - from > 3 * TEXT_LINGERS { TEXT_LINGERS } else { 0.0 };
    let is_one_slide = to - from <= min(ONE_SLIDE, 0.9 * duration) && get_shots(from + margin, to - margin).len() == 1;
    let is_short = to - from <= READ_AT_ONCE || is_one_slide;
    if !is_short || has_text_track() {
        let lines = get_screen_text(if from > 0 { from + margin } else { from }, to - margin / 2.0);
        if !is_short || !lines.is_empty() { return screens_of(lines, from, to); }
    }
    // A slide is at its fullest near its end.
    let shares = if to - from < 2 { [0.5] } else if is_one_slide { [0.9, 0.4] } else { [0.85, 0.5, 0.15] };
    shares.map(|share| screen_at(from + share * (to - from))).filter(|screen| !screen.lines.is_empty())
}

// A screen for each time that the picture is at its fullest, before a line goes.
fn screens_of(lines, from, to) {
    let screens = [];
    let shown = [];
    for line in lines + [#{start: 1e9}] {
        if shown.any(|other| other.end <= line.start) {
            let end = min(shown.map(|other| other.end).min(), to);
            let start = min(max(shown[-1].start, from), end);
            screens.push(#{start: start, end: end, time: (start + end) / 2.0, lines: shown});
            shown = shown.filter(|other| other.end > line.start);
        }
        shown.push(line);
    }
    screens
}

fn text_of_lines(lines) {
    lines.map(|line| line.text).join(" ")
}

// Lines that show together, as one.
fn joined_lines(lines) {
    #{start: lines.map(|line| line.start).max(), end: lines.map(|line| line.end).min(), text: text_of_lines(lines)}
}

fn share_column(a, b) {
    a.box[0] < b.box[0] + b.box[2] && b.box[0] < a.box[0] + a.box[2]
}

fn share_row(a, b) {
    abs(a.box[1] + a.box[3] / 2.0 - b.box[1] - b.box[3] / 2.0) < min(a.box[3], b.box[3]) / 2.0
}

// The lines "under", "above" or "beside" one, nearest first.
fn neighbours(line, screen, side) {
    let is_there = |other| switch side {
        "beside" => share_row(line, other) && other.box[0] > line.box[0],
        "under" => share_column(line, other) && !share_row(line, other) && other.box[1] > line.box[1],
        _ => share_column(line, other) && !share_row(line, other) && other.box[1] < line.box[1],
    };
    let axis = if side == "beside" { 0 } else { 1 };
    screen.lines.filter(is_there).sort(|other| abs(other.box[axis] - line.box[axis]))
}

// `start, end, text`, with its `size` and a `confidence`; or nothing on a screen without words.
fn heading_of(screen) {
    let lines = screen.lines.filter(|line| line.label != "clock" && line.text.to_lower() != line.text.to_upper());
    if lines.is_empty() { lines = screen.lines.filter(|line| has_match(IS_UNSPACED, line.text)); }
    lines = lines.filter(|line| line.text.len() > 1).sort(|line| -line.box[3] * (1.5 - line.box[1]));
    if lines.is_empty() { return; }
    let main = lines[0];
    // A running header outlasts the title that it stands over.
    let rival = lines.get(1) ?? main;
    let is_header = main.end - main.start > 3 * (rival.end - rival.start) && rival.box[3] > 0.8 * main.box[3];
    if is_header && rival.box[1] < 0.2 { main = rival; }
    let parts = [main];
    for side in ["above", "under"] {
        let last = main;
        for line in neighbours(main, #{lines: lines}, side) {
            let is_close = abs(line.box[1] - last.box[1]) < 1.4 * max(line.box[3], last.box[3]);
            let is_as_large = line.box[3] > main.box[3] * if lines.len() <= 3 { 0.5 } else { 0.85 };
            if !is_close || !is_as_large || abs(line.start - main.start) > 2 || parts.len() == 3 { break; }
            parts.push(line);
            last = line;
        }
    }
    let rest = lines.filter(|line| !(line in parts));
    let larger_than = rest.count(|line| main.box[3] > 1.15 * line.box[3] && main.box[1] < line.box[1]);
    let stands_out = main.box[3] > 0.04 && larger_than >= rest.len() / 2.0;
    let heading = joined_lines(parts.sort(|line| line.box[1]));
    heading + #{size: main.box[3], confidence: if stands_out { 0.85 } else { 0.35 }}
}

fn answer_heading(start, end) {
    if get_video_info().width == 0 { return nothing_quoted(NO_PICTURE); }
    let headings = screens_between(start, end).map(|screen| heading_of(screen)).filter(|heading| heading != ());
    if headings.is_empty() { return nothing_quoted(`No heading was read on screen${range_in_words(start, end)}.`); }
    let shown = |heading| min(heading.end, end ?? heading.end) - max(heading.start, start ?? 0);
    // The title of a whole video is its largest, or the first of many such. That of a part is the longest there.
    let is_whole = (start ?? 0) <= 0 && (end ?? 1e9) >= get_video_info().duration;
    let best = headings.max_by(|heading| heading.confidence * if is_whole {
        heading.size / (1.0 + heading.start / get_video_info().duration)
    } else {
        shown.call(heading) + 0.1
    });
    let has_rivals = headings.any(|heading| heading.text != best.text && shown.call(heading) > shown.call(best))
        || is_whole && headings[0].text != best.text;
    quoted(best.text, best, best.confidence * if has_rivals { 0.55 } else { 1.0 })
}

// `start, end, text` for each time that the heading is these words or, if it never is, holds them.
fn slides_titled(words) {
    if get_video_info().width == 0 || words_in(words).is_empty() { return []; }
    let screens = screens_of(get_screen_text(), 0.0, get_video_info().duration);
    let headings = screens.map(|screen| heading_of(screen)).filter(|heading| (heading?.confidence ?? 0) > 0.5);
    let pattern = phrase_pattern(words, true);
    let holding = headings.filter(|heading| has_match(`(?i)${pattern}`, heading.text));
    let same = holding.filter(|heading| has_match(`(?i)^\W*${pattern}\W*$`, heading.text));
    let found = merge_spans(if same.is_empty() { holding } else { same }, 1);
    found.map(|slide| #{start: slide.start, end: slide.end, text: slide.text})
}

// find_answer's rows for what is on some screens, each with its `screen` and its line's times.
fn ask_screens(question, screens) {
    find_answer(question, screens.map(|screen| screen.lines.map(|line| line.text).join("\n"))).map(|quote| {
        let screen = screens[quote.passage];
        let opening = quote.text.lines()[0];
        let line = screen.lines.find(|line| line.text.contains(opening)) ?? screen;
        quote + #{start: line.start, end: line.end, screen: screen}
    })
}

// A finding, with the `count` of times that the phrase is written.
fn spans_written(phrase) {
    if get_video_info().width == 0 { return nothing_quoted(NO_PICTURE) + #{count: 0}; }
    let ask = |text| ask_screens(text, screens_of(get_screen_text(), 0.0, get_video_info().duration));
    let found = find_phrase(phrase, |pattern| search_screen_text(pattern), ask);
    let finding = phrase_finding(found, `"${phrase}" was not read on screen, in those words or in others like them.`);
    // A phrase that wraps, or shows twice on one screen, is shown once.
    finding + #{count: finding.evidence.len()}
}
