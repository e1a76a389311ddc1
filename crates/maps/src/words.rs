//! The words in the name of a folder, a layer or a property.

/// In lower case. `treeTops_2` has two.
pub fn words(name: &str) -> Vec<String> {
    let letters = Vec::from_iter(name.chars());
    let words = letters.chunk_by(|a, b| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    });
    words
        .filter(|word| word[0].is_alphabetic())
        .map(|word| String::from_iter(word).to_lowercase())
        .collect()
}
