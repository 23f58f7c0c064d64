
// The search patterns of the HPP paper's appendix E.

fn search_many(queries, n) {
    let best = #{};
    for query in queries {
        for hit in search_in_shots(query, n) {
            let key = str(hit.start);
            if hit.score > (best[key]?.score ?? -1) {
                best[key] = hit + #{query: query};
            }
        }
    }
    best.values().sort(|hit| -hit.score)
}

fn narrow_down(query, n) {
    let scenes = search_in_scenes(query, 3);
    let shots = scenes.flat_map(|scene| search_in_shots(query, 2, scene.start, scene.end)).sort(|hit| -hit.score);
    let near_best = shots.filter(|hit| hit.probability >= 0.5 * shots[0].probability).take(2);
    let frames = near_best.flat_map(|hit| zoom(hit, 0, 1) + zoom(hit, 0, max(n, int(hit.duration / 3)))).unique();
    score_frames(query, frames).sort(|frame| -frame.score).take(n).map(|frame| get_frame_at(frame.time))
}

fn find_speech(phrase) {
    let said = find_times(phrase).map(|found| #{start: found.time, end: found.end, text: found.context});
    if said.is_empty() { search_in_subtitles(phrase, 1) } else { said }
}

fn order_events(events) {
    let first_of = |event| find_spans(event, true).get(0) ?? search_in_shots(event, 1)[0];
    let located = events.map(|event| {
        let first = first_of.call(event);
        #{event: event, start: first.start, end: first.end}
    });
    located.sort(|event| event.start)
}
