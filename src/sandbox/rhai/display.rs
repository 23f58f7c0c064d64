//! Values as text.

use rhai::Dynamic;

/// As `print` shows it.
pub fn display(value: &Dynamic) -> String {
    if value.is_shared() { value.flatten_clone().to_string() } else { value.to_string() }
}
