//! A name as it is shown is good, and finds the account that it was registered for.
#![no_main]

use pampa_store::{Name, name_key};

libfuzzer_sys::fuzz_target!(|typed: &str| {
    let key = name_key(typed);
    assert!(!key.contains('\0'));
    if let Ok(name) = Name::new(typed) {
        assert_eq!(Name::new(name.as_str()).as_ref(), Ok(&name));
        assert_eq!(name_key(name.as_str()), key);
        assert_eq!(name_key(&name.as_str().to_lowercase()), key);
    }
});
