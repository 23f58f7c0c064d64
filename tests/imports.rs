//! The files of a folder under `src` import each other one way, and so do the folders.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// `["sandbox", "link"]` for `src/sandbox/link.rs`, and `["sandbox"]` for its `mod.rs`.
type ModulePath = Vec<String>;
/// What each member of one folder uses: a member is a file, a subfolder, or `mod.rs`.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// Each module's source. Tests may use anything, so they are left out.
fn read_modules(root: &Path) -> BTreeMap<ModulePath, String> {
    let mut modules = BTreeMap::new();
    for entry in walkdir::WalkDir::new(root) {
        let file = entry.unwrap().into_path();
        let relative = file.strip_prefix(root).unwrap().with_extension("");
        let mut path: ModulePath = relative.iter().map(|part| part.display().to_string()).collect();
        path.pop_if(|last| last == "mod");
        if file.extension().is_some_and(|ending| ending == "rs")
            && !path.iter().any(|part| part == "tests")
        {
            let source = fs::read_to_string(&file).unwrap();
            let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            modules.insert(if path == ["lib"] { Vec::new() } else { path }, code.to_owned());
        }
    }
    modules
}

/// Names and punctuation, without comments and literals.
fn tokens(source: &str) -> Vec<&str> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let skipped = r###"//.*|(?s:r##".*?"##|r#".*?"#|r"[^"]*"|"(?:\\.|[^"\\])*")|'(?:\\.|.)'"###;
        Regex::new(&format!(r"{skipped}|(\w+|::|\S)")).unwrap()
    });
    TOKEN.captures_iter(source).filter_map(|found| Some(found.get(1)?.as_str())).collect()
}

/// Every path with a `::` in it, with `a::{b, c}` as `a::b` and `a::c`.
fn paths_in(source: &str) -> Vec<Vec<&str>> {
    let (mut paths, mut path) = (Vec::new(), Vec::new());
    // The prefix of each open group of a `use`.
    let mut groups: Vec<Vec<&str>> = Vec::new();
    let mut previous = "";
    for token in tokens(source) {
        match (previous, token) {
            (_, "::") => {}
            ("::", "{") => groups.push(std::mem::take(&mut path)),
            ("::", _) => path.push(token),
            _ => {
                paths.push(std::mem::take(&mut path));
                if token == "}" {
                    groups.pop();
                } else if token != "," && token != "as" && previous != "as" {
                    path = groups.last().cloned().unwrap_or_default();
                    path.push(token);
                }
            }
        }
        previous = token;
    }
    paths.retain(|path| path.len() > 1);
    paths
}

/// The innermost module that `path` names, seen from `from`. An item that a `mod.rs` defines or
/// re-exports belongs to that `mod.rs`.
fn resolve(from: &[String], path: &[&str], modules: &BTreeMap<ModulePath, String>) -> ModulePath {
    let mut module = from.to_vec();
    for &part in path {
        match part {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            name => {
                module.push(name.to_owned());
                if !modules.contains_key(&module) {
                    module.pop();
                    break;
                }
            }
        }
    }
    module
}

/// A cycle for each folder that has one. A use counts in the innermost folder that holds both ends.
fn cycles(modules: &BTreeMap<ModulePath, String>) -> BTreeMap<String, String> {
    let mut folders: BTreeMap<String, Graph> = BTreeMap::new();
    for (from, source) in modules {
        for to in paths_in(source).iter().map(|path| resolve(from, path, modules)) {
            let depth = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
            let member = |path: &[String]| path.get(depth).cloned().unwrap_or("mod.rs".into());
            if to != *from {
                let folder = from[..depth].iter().fold("src".into(), |a: String, b| a + "/" + b);
                folders
                    .entry(folder)
                    .or_default()
                    .entry(member(from))
                    .or_default()
                    .insert(member(&to));
            }
        }
    }
    folders.into_iter().filter_map(|(folder, graph)| Some((folder, cycle_in(graph)?))).collect()
}

fn cycle_in(mut graph: Graph) -> Option<String> {
    // Once the members that lead nowhere are gone, any walk comes round.
    let next = |graph: &Graph, member: &String| {
        graph[member].iter().find(|used| graph.contains_key(*used)).cloned()
    };
    while let Some(leaf) = graph.keys().find(|member| next(&graph, member).is_none()).cloned() {
        graph.remove(&leaf);
    }
    let (mut walk, mut member) = (Vec::new(), graph.keys().next()?.clone());
    while !walk.contains(&member) {
        walk.push(member.clone());
        member = next(&graph, &member)?;
    }
    let start = walk.iter().position(|seen| *seen == member)?;
    Some(format!("{} -> {member}", walk[start..].join(" -> ")))
}

#[test]
fn imports_go_one_way() {
    let modules = read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    assert!(modules.contains_key(&vec!["sandbox".to_owned(), "link".to_owned()]));
    let cycles = cycles(&modules);
    assert!(cycles.is_empty(), "move what they share to a file of its own: {cycles:#?}");
}

#[test]
fn cycles_are_found_however_the_path_is_written() {
    let found = |sources: [&str; 4]| {
        let paths = ["a", "a/x", "a/y", "b"].map(|path| path.split('/').map(Into::into).collect());
        let modules = paths.into_iter().zip(sources.map(Into::into)).collect();
        cycles(&modules)
            .iter()
            .map(|(folder, cycle)| format!("{folder}: {cycle}"))
            .collect::<String>()
    };
    let uses_x = "use super::{self as a, x::{One, Two}};";
    assert_eq!(found(["", "fn f() { crate::a::y::g() }", uses_x, ""]), "src/a: x -> y -> x");
    assert_eq!(
        found(["pub use x::One;", "use super::Own;", "", ""]),
        "src/a: mod.rs -> x -> mod.rs"
    );
    assert_eq!(found(["", "use crate::b::B;", "", "use crate::{a, c};"]), "src: a -> b -> a");
    let quoted = "// super::y::Y\nconst C: char = '\"'; const S: &str = \"super::y::Y\";";
    assert_eq!(found(["mod x; mod y;", quoted, uses_x, "use crate::a::x;"]), "");
}
