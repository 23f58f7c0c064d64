//! The characters that a recogniser's classes stand for.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use saphyr_parser::{Event, Parser};

/// Where the publisher lists them, beside the network.
pub const FILE: &str = "inference.yml";
/// Where conversions list them, one to a line, inside the network's file.
pub const METADATA_KEY: &str = "character";
const YAML_KEY: &str = "character_dict";

/// `listed` is what the recogniser's metadata holds.
pub fn of(recogniser: &Path, listed: Option<String>) -> Result<Vec<String>> {
    if let Some(listed) = listed {
        return Ok(listed.lines().map(str::to_owned).collect());
    }
    let path = recogniser.with_file_name(FILE);
    ensure!(
        path.is_file(),
        "the recogniser {} does not list its characters; copy {FILE} from its repository to {}",
        recogniser.display(),
        path.display()
    );
    let read = || in_yaml(&std::fs::read_to_string(&path)?);
    read().with_context(|| format!("{} is damaged; delete or replace it", path.display()))
}

/// The parser's own events keep `0` and `~` as the text that they are.
fn in_yaml(source: &str) -> Result<Vec<String>> {
    let mut events = Parser::new_from_str(source).map(|parsed| parsed.map(|(event, _)| event));
    loop {
        match events.next().transpose()? {
            Some(Event::Scalar(key, ..)) if key == YAML_KEY => break,
            Some(_) => {}
            None => bail!("it has no `{YAML_KEY}`"),
        }
    }
    let mut characters = Vec::new();
    for (at, event) in events.enumerate() {
        match event? {
            Event::SequenceStart(..) if at == 0 => {}
            Event::Scalar(character, ..) if at > 0 => characters.push(character.into_owned()),
            Event::SequenceEnd => return Ok(characters),
            _ => break,
        }
    }
    bail!("its `{YAML_KEY}` is no list of characters")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_are_taken_as_they_are_written() {
        let source = "Hpi:\n  a: &id001 [1]\n  b: *id001\nPostProcess:\n  character_dict:\n  - '!'\n  \
            - ''''\n  - \\\n  - 0\n  - ~\n  - \u{3000}\n  - \"\\U0001F6C5\"\n  - y\n  name: CTCLabelDecode\n";
        assert_eq!(in_yaml(source).unwrap(), ["!", "'", "\\", "0", "~", "\u{3000}", "🛅", "y"]);
        for bad in ["", "name: DBPostProcess", "character_dict: abc\nx: [a]", "character_dict: [a"]
        {
            assert!(in_yaml(bad).is_err(), "{bad}");
        }
    }
}
