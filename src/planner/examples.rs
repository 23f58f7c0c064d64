//! The example questions in `scripts/planner/examples/`. Its README gives their format.

macro_rules! files {
    ($($name:literal),*) => {
        [$(include_str!(concat!("../../scripts/planner/examples/", $name, ".txt"))),*]
    };
}

pub const ENGLISH: [&str; 5] =
    files!("english-1", "english-2", "english-3", "english-4", "english-5");
#[cfg(test)]
pub const OTHER_LANGUAGES: [&str; 2] = files!("european-1", "european-2");
