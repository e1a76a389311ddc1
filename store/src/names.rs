//! Characters' names.

/// The form in which two names are compared.
pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}
