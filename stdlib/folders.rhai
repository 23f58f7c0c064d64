// Which of a folder's videos.

const MOST_VIDEOS_CHECKED = 48;
const MOST_FAILED_CHECKS = 16; // Hits come likeliest first, so past these few more would hold.
const WORTH_CHECKING = 0.02;
const PERHAPS = 0.15; // A video with this chance is worth a word in the note.
const MOST_VIDEOS_TRIED = 3;
const WAYS = #{seen: ["picture"], said: ["subtitles"], written: ["text"], any: [()]};

// `path` is that of a subfolder or of one video, or () for all.
fn is_within(name, path) {
    path == () || `${name}/`.starts_with(if path.ends_with("/") { path } else { `${path}/` })
}

fn videos_within(path) {
    let videos = get_videos().filter(|video| is_within(video.name, path));
    if videos.is_empty() { throw `no video or subfolder is called "${path}"; get_videos() lists the names`; }
    videos
}

// Each video's best hit in any of these ways, likeliest first.
fn best_of_each(queries, ways, count, within) {
    if within != () { count = get_videos().len(); }
    let best = #{};
    for query in queries.filter(|query| query != ()).unique() {
        for way in ways {
            for hit in search_all(query, count, way, 1) {
                let name = hit.video ?? use_video();
                if is_within(name, within) && hit.probability > (best[name]?.probability ?? -1) { best[name] = hit + #{video: name}; }
            }
        }
    }
    best.values().sort(|hit| -hit.probability)
}

// The encoder knows "a dog" far better than "an animal".
fn members_of(subject) {
    let kind = detectable(subject);
    if kind == () || !kind.is_exact || kind.has_clause || kind.labels.len() < 2 { return []; }
    kind.labels.map(|label| indefinite(label))
}

// Few of a folder's videos show any one thing, so this asks for more than `belief_in`. The weights are rounded from a
// logistic regression on 197 model-labelled hits in 50 videos, of which 41 were right.
fn checked_chance(subject, hit) {
    let frame = get_frame_at(hit.time);
    let sight = yes_odds(`Does this image show ${indefinite(subject)}?`, frame);
    chance_of(with_detector(subject, frame, 1.3 * sight + 0.9 * odds_of(hit.probability) - 1.0))
}

// What a search in this way could not cover.
fn unsearched(videos, how) {
    let silent = videos.count(|video| video.has_audio && !video.has_subtitles);
    if how == "said" && silent > 0 { ` The speech of ${silent} is not transcribed; --transcribe does that.` }
    else if how == "written" { " Only the videos whose text has been read count; `probe index --with text` reads it." }
    else { "" }
}

fn answer_which_videos(subject, how, within) {
    if how !in WAYS { refuse_how(how, WAYS.keys()); }
    let searched = videos_within(within);
    let total = searched.len();
    let extent = `${total} video${if total == 1 { "" } else { "s" }}` + if within == () { "" } else { ` in ${within}` };
    let before = use_video();
    let found = [];
    let possible = [];
    let checks = 0;
    let failed = 0;
    let unchecked = 0;
    for hit in best_of_each([subject] + if how == "seen" { members_of(subject) } else { [] }, WAYS[how], total, within) {
        let chance = hit.probability;
        if hit.by == "picture" && chance < PLAIN && chance >= WORTH_CHECKING {
            if checks < MOST_VIDEOS_CHECKED && failed < MOST_FAILED_CHECKS {
                checks += 1;
                use_video(hit.video);
                chance = checked_chance(subject, hit);
                if chance < GOOD { failed += 1; }
                if chance >= PERHAPS && chance < GOOD { possible.push(hit.video); }
            } else if chance >= PERHAPS {
                unchecked += 1;
            }
        }
        if chance >= GOOD { found.push(hit + #{chance: chance}); }
    }
    if before != () { use_video(before); }
    let remark = unsearched(searched, how) + if unchecked > 0 { ` ${unchecked} doubtful ones were judged by search alone.` } else { "" };
    let doubt = if possible.is_empty() { "" } else { ` It may be in ${possible.join(", ")}${if found.is_empty() { "" } else { " too" }}.` };
    let videos = found.map(|hit| hit.video);
    let extras = #{videos: videos, count: videos.len()};
    if found.is_empty() { return no_finding(`I looked for "${subject}" in ${extent}.${doubt}${remark}`) + extras; }
    // Search misses what is small, and the more videos there are, the likelier one slip is.
    let confidence = found.map(|hit| hit.chance).sum() / found.len() * if remark == "" { 0.8 } else { 0.5 };
    extras + #{
        answer: videos.join("\n"),
        evidence: found.map(|hit| [hit.start, hit.end, hit.video]),
        confidence: round(confidence, 2),
        note: `${videos.len()} of ${extent}.${doubt}${remark}${if how == "seen" { " Something small or brief can be missed." } else { "" }}`,
    }
}

fn find_videos(question, subject, how, within) {
    if how != "seen" && how != "said" { refuse_how(how, ["seen", "said"]); }
    let videos = videos_within(within);
    if videos.len() == 1 { return [#{name: videos[0].name, confidence: 1.0}]; }
    if how == "seen" {
        let hits = best_of_each([subject ?? question], [()], 2 * MOST_VIDEOS_TRIED, within);
        let hits = hits.filter(|hit| hit.probability >= max(HOPELESS, 0.2 * hits[0].probability));
        // Where several videos fit, an answer about one of them may not be the one that is meant.
        let all = hits.map(|hit| hit.probability).sum();
        return hits.take(MOST_VIDEOS_TRIED).map(|hit| #{name: hit.video, confidence: round((hit.probability / all).sqrt(), 2)});
    }
    // A quotation vouches for its own video, so these are only put in order.
    let likely = best_of_each([question, subject], ["subtitles", "text"], MOST_VIDEOS_TRIED, within).map(|hit| hit.video);
    let others = videos.filter(|video| video.has_subtitles).map(|video| video.name).take(MOST_VIDEOS_TRIED);
    let names = (likely + others).unique();
    if names.is_empty() { names = best_of_each([subject ?? question], ["picture"], 1, within).map(|hit| hit.video); }
    names.take(MOST_VIDEOS_TRIED).map(|name| #{name: name, confidence: 1.0})
}
