//! The examples at the end of `--help`.

use clap::Command;

/// Each subcommand's help shows its own. The program's shows the first of the main ones.
const EXAMPLES: &[&str] = &[
    "probe index talk.mp4",
    "probe index talk.mp4 --subtitles talk.de.srt --quality dense",
    "probe index videos/",
    "probe index videos/ --shard 2/8",
    "probe search videos/ 'a whiteboard'",
    "probe search talk.mp4 'any questions' --by subtitles --json",
    "probe search videos/ --image logo.png -n 3 --save-clips clips/",
    "probe search videos/ 'a dog in the snow' -o hits.edl",
    "probe serve videos/",
    "probe serve videos/ --port 8000 --with speech,text",
    "probe export talk.mp4 subtitles -o talk.vtt",
    "probe export talk.mp4 shots -o shots.edl",
    "probe export talk.mp4 chapters --format youtube",
    "probe ask talk.mp4 'What is on the first slide?'",
    "probe ask talk.mp4 'Who speaks last?' --llm openai/gpt-5-mini --save-clips clips/",
    "probe ask talk.mp4 'Where is it held?' --option indoors --option outdoors --json",
    "probe ask videos/ 'Which videos show a dog?'",
    "probe run talk.mp4 count -q 'How many times does a chart appear?'",
    "probe run talk.mp4 -e 'print(search_in_shots(\"a whiteboard\")[0].start);'",
    "probe run talk.mp4 mine.lua --arg subject=chart --record run.jsonl",
    "probe run --list",
    "probe info talk.mp4",
    "probe info talk.mp4 --json",
    "probe info talk.mp4 --html -o talk.html",
    "probe frame talk.mp4 1:23.5 -o slide.png",
    "probe frame talk.mp4 90 --crop 0.5,0,0.5,0.5 -o corner.jpg",
    "probe repl talk.mp4",
    "probe repl talk.mp4 --lang lua --lib helpers.lua",
    "probe replay run.jsonl",
    "probe replay run.jsonl --video talk.mp4",
    "probe replay run.jsonl --emit-script > run.rhai",
    "probe eval questions.jsonl --script count --out runs/count",
    "probe eval questions.jsonl --llm openai/gpt-5-mini --out runs/llm --shard 2/8",
    "probe eval questions.jsonl --out runs/llm --merge",
    "probe report run.jsonl -o run.html",
    "probe report runs/count -o count.html",
    "probe mcp videos/",
    "probe completions bash > ~/.local/share/bash-completion/completions/probe",
    "probe completions zsh > ~/.zfunc/_probe",
    "probe completions fish > ~/.config/fish/completions/probe.fish",
];

const MAIN: [&str; 5] = ["index", "search", "serve", "ask", "run"];

pub fn add_to(command: Command) -> Command {
    let firsts = MAIN.into_iter().filter_map(|name| examples_of(name).next());
    command.after_help(section(firsts)).mut_subcommands(|subcommand| {
        let own = section(examples_of(subcommand.get_name()));
        subcommand.after_help(own)
    })
}

fn examples_of(name: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().copied().filter(move |example| example.split(' ').nth(1) == Some(name))
}

fn section(examples: impl Iterator<Item = &'static str>) -> String {
    examples.fold("Examples:".to_owned(), |text, example| text + "\n  " + example)
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES {
            let pieces = example.split(" > ").next().unwrap().split('\'').enumerate();
            let words = pieces.flat_map(|(nth, piece)| match nth % 2 {
                0 => piece.split_whitespace().collect(),
                _ => vec![piece],
            });
            if let Err(error) = Cli::try_parse_from(words) {
                panic!("{example}\n{error}");
            }
        }
    }

    #[test]
    fn every_subcommand_has_an_example_and_explains_its_flags() {
        for subcommand in Cli::command().get_subcommands() {
            let name = subcommand.get_name();
            assert!(examples_of(name).next().is_some(), "{name}");
            for flag in subcommand.get_arguments() {
                assert!(flag.get_help().is_some(), "{name} {}", flag.get_id());
            }
        }
    }
}
