//! Cells as a model writes them, which must do what they seem to or say what to write instead.

use crate::scratch::Scratch;

#[track_caller]
fn assert_print(language: &str, cases: &[(&str, &str)]) {
    let cells: Vec<String> = cases
        .iter()
        .map(|(cell, _)| format!("{cell}\n// --- next cell ---\nprint(\"~\")"))
        .collect();
    let ran = Scratch::new()
        .cells(&cells.iter().map(String::as_str).collect::<Vec<_>>(), &["--lang", language]);
    assert_eq!(ran.stderr, "");
    let printed: Vec<&str> = ran.stdout.split_terminator("~\n").map(str::trim_end).collect();
    assert_eq!(printed.len(), cases.len());
    for (printed, (cell, expected)) in printed.into_iter().zip(cases) {
        assert_eq!(printed, *expected, "{cell}");
    }
}

#[track_caller]
fn assert_hint(language: &str, cases: &[(&str, &str)]) {
    let scratch = Scratch::new();
    for (cell, hint) in cases {
        let ran = scratch.run(cell, &["--lang", language]);
        assert!(ran.stderr.contains(hint), "{cell}\n{}", ran.stderr);
    }
}

#[test]
#[rustfmt::skip]
fn rhai_does_what_the_cell_seems_to_say() {
    assert_print("rhai", &[
        ("let hits = [#{s: 0.2}, #{s: 0.9}, #{s: 0.5}]; hits.sort(|a, b| b.s - a.s); print(hits.map(|h| h.s));", "[0.9, 0.5, 0.2]"),
        ("let sign = -1; print([2, 3.5, 1].sort(|x| x * sign), [[2, 1], [1, 9]].sorted(), [1, 2].sort(|a, b| a > b));", "[3.5, 2, 1] [[1, 9], [2, 1]] [2, 1]"),
        ("print(hits.filter(|h| h.s > hits[0].s * 0.5).len(), hits.max_by(|h| h.s).s, [3, 1, 3.0].dedup());", "2 0.9 [3, 1]"),
        (r#"let s = " a-b "; let t = s.trim().replace("-", "+"); print(`[${s}][${t}]`, s.trim() == "a-b");"#, "[ a-b ][a+b] true"),
        (r#"s.trim(); if true { s.replace('-', "=") } print(`[${s}]`, [" x "].map(|x| x.trim()));"#, r#"[a=b] ["x"]"#),
        ("let total = 0; let seen = []; fn add(x) { total += x; seen.push(x); } add(2); add(3); print(total, seen);", "5 [2, 3]"),
        ("let total = 10; add(1); fn add_all(xs) { for x in xs { add(x); } } add_all([4]); print(total);", "15"),
        ("fn above(h) { h.s >= hits[1].s } print(hits.filter(|h| above(h)).len());", "2"),
        ("let row = [9]; fn other(row) { row.push(1); row } print([[1, 2]].map(|row| row.map(|x| x + 1)), [0].map(|i| row[i]));", "[[2, 3]] [9]"),
        ("const LIMIT = 2; fn capped(xs) { xs.map(|x| min(x, LIMIT)) } print(capped([1, 5]));", "[1, 2]"),
        ("let k = 3; let times = |x| x * k; k = 4; print(times(2), [1].map(|x| times(x)));", "8 [4]"),
        (r#"let n = #{}; for w in ["a", "a"] { n[w] += 1; } print(n.a, n.get("b", 0));"#, "2 0"),
        ("print(8 / 2, 7 / 2.0, div(7, 2), div(-7, 2), -1 % 5, floor(2.7), ceil(2.1), round(2.345, 1), 1e-20 > 0.0);", "4 3.5 3 -4 4 2 3 2.3 true"),
        (r#"print(int("12") + int(2.9), float(" 1.5"), str(4) + "s", 2.5 in 0..3, max(1, 2.5, 2));"#, "14 1.5 4s true 2.5"),
        (r#"print(format("{:.1f}|{:03}|{:>4}|{:.0%}|{{}}", 1.26, -5, "a", 0.5));"#, "1.3|-05|   a|50%|{}"),
        ("print([9, 8, 7].slice(-2), [9, 8].take(5), (0..3).map(|i| i * 2), range(0, 1, 0.5), [1, 2.5].sum());", "[8, 7] [9, 8] [0, 2, 4] [0.0, 0.5] 3.5"),
        ("let match = #{new: 1}; let spans = []; spans.append([1, 2]); print(match.new, spans);", "1 [[1, 2]]"),
        ("let out = []; for h in hits { h.ok = true; out.push(h); } let last = out[-1]; last.s = 0; out[-1] = last; print(out[2].s);", "0"),
        ("for (h, i) in hits.take(1) { print(i); } let log = []; let note = |x| { log.push(x); }; note(1); print(log); // 2", "0\n[1]"),
    ]);
}

#[test]
#[rustfmt::skip]
fn rhai_shows_its_own_form_for_what_it_cannot_do() {
    assert_hint("rhai", &[
        ("for h in get_shots() { h.ok = true; }", "`h` is a copy, and this change to it is never read"),
        ("let spans = [#{end: 1}]; for t in [2] { let last = spans[-1]; if t > last.end { last.end = max(last.end, t); } }", "`last` is a copy"),
        ("fn add(list, x) { list.push(x); } add([], 1);", "`list` is a copy"),
        ("let top = [1, 2].truncate(1);", "returns ()"),
        ("for (i, shot) in get_shots() { }", "`i` gets each item"),
        (r#"print("${1}");"#, "backticks"),
        ("let minutes = 125 // 60\n;", "div(a, b)"),
        ("let n = 7; n /= 2;", "div(a, b)"),
        ("get_shots().filter(|s| s.length > 2)", "cannot compare ()"),
        (r#""3" > 2"#, "int(text)"),
        ("[#{a: 1}, #{a: 2}].sort(|x, y| x.b - y.b)", "misspelt property"),
        ("let all = []; all.append(get_shots());", "a += b"),
        ("[].pop()", "empty array"),
        ("get_frames(0, 9, n=2)", "#{n: 8}"),
        ("let m = {a: 1};", "#{key: 1}"),
        ("let x = true ? 1 : 2;", "if test { a } else { b }"),
        ("let a = [x for x in [1]];", "no comprehensions"),
        ("let a = 1\nlet b = 2;", "needs a `;`"),
        ("x = 1;", "let x = "),
        ("if [] { }", "len() > 0"),
        ("let seen = #{}; seen[37] = true;", "str(37)"),
        ("print([1, 2][0..1]);", "slice(0, 2)"),
        ("for k in #{a: 1} { }", "keys()"),
        (r#"print("\d");"#, "raw string"),
        ("print(1 as f64);", "float(n)"),
        ("print(get_shots().length);", "len()"),
    ]);
}

/// Each case has a session of its own, since only the first use of `subtitles` loads it.
#[track_caller]
fn assert_first_use(language: &str, cases: &[(&[&str], &str)]) {
    let scratch = Scratch::new();
    scratch.write(
        "shapes.srt",
        "1\n00:00:01,000 --> 00:00:02,000\none\n\n2\n00:00:03,000 --> 00:00:04,500\ntwo\n",
    );
    for (cells, expected) in cases {
        let ran =
            scratch.cells(cells, &["--lang", language, "--timeout", "1", "--record", "run.jsonl"]);
        assert_eq!(ran.succeeded(), *expected, "{cells:?}");
        assert_eq!(scratch.probe(&["replay", "run.jsonl"]).succeeded(), *expected, "{cells:?}");
    }
}

#[test]
#[rustfmt::skip]
fn subtitles_is_an_ordinary_variable_in_rhai_however_it_is_first_used() {
    assert_first_use("rhai", &[
        (&["print(subtitles[1], type_of(subtitles));"], r#"#{"end": 4.5, "start": 3.0, "text": "two"} array"#),
        (&["print(`${subtitles[0].text}!`, len(subtitles));"], "one! 2"),
        (&[r#"print(is_def_var("subtitles"), find_times(subtitles, "two")[0].time);"#], "true 3.0"),
        (&["fn last() { subtitles.pop().text }", "print(last(), last(), subtitles);"], "two one []"),
        (&["let count = || subtitles.len();", "subtitles.pop(); print(count());"], "1"),
        (&["fn first() { subtitles[0] } print(subtitles.filter(|cue| cue.start > first().start).len());"], "1"),
        (&["fn count() { subtitles.len() } { let subtitles = [1]; print(subtitles, count()); }"], "[1] 2"),
        (&["fn count() { subtitles.len() } const subtitles = [1];", "print(subtitles, count());"], "[1] 1"),
        (&["subtitles = [];", "print(subtitles, get_subtitles().len());"], "[] 2"),
        (&["subtitles += [3]; for cue in subtitles { print(type_of(cue)); }"], "map\nmap\ni64"),
        (&[r#"subtitles[0].text = "new";"#, "subtitles.clear(); loop {}", "print(subtitles[0].text);"], "new"),
        (&["subtitles.clear(); loop {}", "print(subtitles.len());"], "2"),
    ]);
}

#[test]
#[rustfmt::skip]
fn subtitles_is_an_ordinary_global_in_lua_however_it_is_first_used() {
    assert_first_use("lua", &[
        (&["print(subtitles[2], subtitles[2].stop, `{#subtitles}`)"], r#"{end = 4.5, start = 3, text = "two"} 4.5 2"#),
        (&["print(#_G['sub' .. 'titles'], rawequal(_G.subtitles, subtitles))"], "2 true"),
        (&["function last() return table.remove(subtitles).text end", "print(last(), last(), to_json(subtitles))"], "two one []"),
        (&["local subtitles = {subtitles[2]}", "print(subtitles[1].text, #subtitles)"], "two 1"),
        (&["do local subtitles = 1 end", "print(coroutine.wrap(function() return #subtitles end)())"], "2"),
        (&["subtitles = nil", "print(subtitles)"], "nil"),
        (&["subtitles[1].text = 'new'", "subtitles = nil while true do end", "print(subtitles[1].text)"], "new"),
    ]);
}

#[test]
fn a_script_that_does_not_use_the_subtitles_needs_no_memory_for_them() {
    let scratch = Scratch::new();
    let cue = |number: usize| {
        format!("{number}\n00:00:10,000 --> 00:00:11,000\n{number}{}\n\n", " word".repeat(20))
    };
    scratch.write("shapes.srt", (1..=150_000).map(cue).collect::<String>());
    for (language, unused, used) in [
        (
            "rhai",
            r#"fn all() { subtitles } print("subtitles", get_subtitles(0, 5).len());"#,
            "subtitles.len()",
        ),
        (
            "lua",
            "function all() return subtitles end print('subtitles', #get_subtitles(0, 5))",
            "print(#subtitles)",
        ),
    ] {
        let flags = ["--lang", language, "--memory", "64"];
        assert_eq!(scratch.run(unused, &flags).succeeded(), "subtitles 0");
        scratch.run(used, &flags).failed_with(&["memory"]);
    }
}

#[test]
fn an_error_inside_an_earlier_function_points_into_its_cell() {
    let ran = Scratch::new().cells(
        &["fn half(n) {\n  n / 2\n}\nlet kept = 1; half(3);", "print(kept, half(4));", "half(5)"],
        &[],
    );
    assert_eq!(ran.stdout, "1 2\n");
    assert_eq!(ran.stderr.matches("--> cell 1:2:5\n2 |   n / 2").count(), 2, "{}", ran.stderr);
}

#[test]
#[rustfmt::skip]
fn lua_keeps_its_locals_and_shows_its_tables() {
    assert_print("lua", &[
        ("local count, unset = 0; local function bump() count += 1 end; bump(); do local inner = 1 end -- local to this block, local in all", ""),
        ("bump(); count += 10; bump(); print(count, unset, (pcall(function() return inner end)))", "13 nil false"),
        ("print(table.sort({3, 1, 2}), {b = {1}, a = 'x'}, `{get_frame_at(1)}`, print)", r#"{1, 2, 3} {a = "x", b = {1}} {kind = "frame", time = 1} function"#),
        ("local shot = get_shots()[2]; shot.stop = 5; print(shot['end'], zoom(shot, 0, 1)[1].time)", "5 4"),
        ("print((' Yes '):trim():lower():startswith('yes'), 7 / 2, to_json({}), to_json({a = 1}))", r#"true 3.5 [] {"a":1}"#),
    ]);
    assert_hint("lua", &[
        ("print(get_shots()[1].end)", "hit.stop"),
        ("print(get_shots()[0])", "from [1]"),
        ("if 1 != 2 then end", "~="),
        ("print(hitz)", "`hitz` is not defined"),
        ("get_shot()", "did you mean get_shots("),
        (r#"print(("no"):match("yes|no"))"#, "regex_find"),
        ("local t = {}; t.t = t; to_json(t)", "contains itself"),
    ]);
}
