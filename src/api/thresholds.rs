//! Putting an encoder's thresholds into the Rhai that ships with the program.

use crate::models::Calibration;

/// Gives each line such as `const GOOD_TEXT = ();` its value. No line moves.
pub fn with_thresholds(source: &str, calibration: Calibration) -> String {
    let thresholds = [
        ("HOPELESS_TEXT", calibration.hopeless_text),
        ("FAIR_TEXT", calibration.fair_text),
        ("LIKELY_TEXT", calibration.likely_text),
        ("GOOD_TEXT", calibration.good_text),
        ("GOOD_PICTURE", calibration.good_picture),
    ];
    let filled = |line: &str| {
        let (name, rest) = line.strip_prefix("const ")?.split_once(" = ")?;
        let (_, value) = thresholds.iter().find(|(known, _)| *known == name)?;
        Some(format!("const {name} = {value:?};{}", rest.split_once(';')?.1))
    };
    source.split_inclusive('\n').map(|line| filled(line).unwrap_or_else(|| line.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_sources_get_every_threshold() {
        let spans = with_thresholds(include_str!("../../stdlib/spans.rhai"), Calibration::SIGLIP);
        assert!(spans.contains("const GOOD_TEXT = 0.075;\n") && !spans.contains(" = ();"));
        let script = include_str!("../../scripts/subtitle.rhai");
        assert_eq!(with_thresholds(script, Calibration::SIGLIP), script);
        assert!(with_thresholds(script, Calibration::CLIP).contains("const FAIR_TEXT = 0.22; //"));
    }
}
