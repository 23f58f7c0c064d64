//! Help, completions, colour, pipes and the config file.
