//! Characters' names.

use std::ops::RangeInclusive;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_security::{
    GeneralSecurityProfile, MixedScript, general_security_profile::IdentifierType, skeleton,
};

const LENGTH: RangeInclusive<usize> = 2..=24;
const SEPARATORS: [char; 4] = [' ', '-', '_', '\''];

/// A name that a player may take, as it is shown.
///
/// ```
/// assert_eq!(pampa_store::Name::new(" Martín  Fierro ").unwrap().as_str(), "Martín Fierro");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

/// Why a player may not take a name.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// It is too short or too long.
    #[error("a name has {} to {} characters", LENGTH.start(), LENGTH.end())]
    Length,
    /// It holds a symbol, a control character, or a letter that no living language uses.
    #[error("a name holds letters, digits, spaces and - _ ' only, and this has {0:?}")]
    Character(char),
    /// It begins with a separator or an accent.
    #[error("a name begins with a letter or a digit")]
    Start,
    /// It mixes alphabets, which is how one name is made to look like another.
    #[error("a name is written in one alphabet")]
    MixedScripts,
}

impl Name {
    /// Drops what is invisible, composes accents and tidies spaces, then checks what is left.
    pub fn new(typed: &str) -> Result<Self, NameError> {
        let name = clean(typed);
        let letter =
            |c: char| c.identifier_allowed() && (c.is_alphanumeric() || is_combining_mark(c));
        if !LENGTH.contains(&name.chars().count()) {
            Err(NameError::Length)
        } else if let Some(c) = name.chars().find(|&c| !letter(c) && !SEPARATORS.contains(&c)) {
            Err(NameError::Character(c))
        } else if name.starts_with(|c| is_combining_mark(c) || SEPARATORS.contains(&c)) {
            Err(NameError::Start)
        } else if !name.as_str().is_single_script() {
            Err(NameError::MixedScripts)
        } else {
            Ok(Self(name))
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The form in which two names are compared.
///
/// It ignores case, how accents were typed, invisible characters, and which alphabet a look-alike
/// letter is from. Accents themselves count: Peña is not Pena.
pub fn name_key(name: &str) -> String {
    let mut key = String::new();
    // By way of upper case, so that ß meets ss and ς meets σ.
    for c in clean(name).to_lowercase().to_uppercase().nfd() {
        if c.is_ascii() {
            // Unicode would take I for l and m for rn, which players tell apart.
            key.push(c.to_ascii_lowercase());
        } else {
            key.extend(skeleton(c.encode_utf8(&mut [0; 4])).flat_map(char::to_lowercase));
        }
    }
    key.nfc().collect()
}

fn clean(typed: &str) -> String {
    let visible = |c: &char| {
        c.identifier_type() != Some(IdentifierType::Default_Ignorable)
            && (c.is_whitespace() || !c.is_control())
    };
    // Phones type the apostrophe curly.
    let text: String = typed.replace('’', "'").chars().filter(visible).nfkc().collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_many_languages_are_good() {
        for name in ["Ñandú", "José María", "O'Neil", "Łukasz_2", "Наташа", "山田たろう", "अर्जुन"]
        {
            assert_eq!(Name::new(name).map(|name| name.0), Ok(name.to_owned()));
        }
    }

    #[test]
    fn a_name_typed_another_way_is_the_same() {
        let disguises = [
            "ÑANDÚ",
            "N\u{303}andu\u{301}",
            "\u{feff}Ñan\u{200b}dú",
            " Ñandú\u{a0}\r\n",
            "Ñan\u{ad}dú\u{3164}",
            "\u{202e}Ñａｎdú\u{fe0f}",
            "Ñan\0dú",
        ];
        for disguise in disguises {
            assert_eq!(name_key(disguise), name_key("Ñandú"), "{disguise:?}");
            assert_eq!(Name::new(disguise).unwrap().0.to_lowercase(), "ñandú");
        }
        assert_eq!(name_key("Straße"), name_key("STRASSE"));
        assert_eq!(name_key("СОСО"), name_key("coco"), "Cyrillic letters that look Latin");
    }

    #[test]
    fn different_names_stay_apart() {
        for (one, other) in [("Peña", "Pena"), ("Ian", "lan"), ("bot#1", "bot1")] {
            assert_ne!(name_key(one), name_key(other));
        }
    }

    #[test]
    fn bad_names_are_refused_with_their_cause() {
        assert_eq!(Name::new("\u{200b}\u{200b}a"), Err(NameError::Length));
        assert_eq!(Name::new(&"a".repeat(25)), Err(NameError::Length));
        assert_eq!(Name::new("<b>Ana"), Err(NameError::Character('<')));
        assert_eq!(Name::new("bot#1"), Err(NameError::Character('#')));
        assert_eq!(Name::new("-Ana"), Err(NameError::Start));
        assert_eq!(Name::new("An\u{430}"), Err(NameError::MixedScripts));
    }
}
