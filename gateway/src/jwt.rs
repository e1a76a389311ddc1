//! Logins that a studio's own account service has signed.

mod crypto;
mod error;
mod key;
mod key_set;
mod source;

use std::sync::Arc;

use jsonwebtoken::{Algorithm, Header, Validation, errors::ErrorKind};
use pampa_store::Name;
use serde_json::Value;

pub use self::error::JwtError;
use self::{key::Key, key_set::KeySet, source::Source};

/// The most of a stranger's text that goes in the log.
const QUOTED_CHARACTERS: usize = 100;

/// Checks a JSON Web Token's signature and claims. The key fixes the algorithms.
///
/// ```
/// # use pampa_gateway::{JwtRules, JwtVerifier, Settings};
/// let rules = JwtRules { audience: "my-game".into(), issuer: None, name_claims: vec!["name".into()] };
/// assert!(JwtVerifier::with_secret("too short", rules.clone()).is_err());
/// let jwt = JwtVerifier::with_secret("a secret that has 32 bytes or more", rules)?;
/// let settings = Settings { jwt: Some(jwt), ..Settings::default() };
/// # Ok::<(), pampa_gateway::JwtError>(())
/// ```
#[derive(Clone)]
pub struct JwtVerifier {
    keys: Keys,
    rules: JwtRules,
}

/// What a token must say.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Security")]
pub struct JwtRules {
    /// The `iss` that a signed login must have
    #[arg(id = "jwt-issuer", long, env = "PAMPA_JWT_ISSUER", value_name = "TEXT")]
    pub issuer: Option<String>,
    /// The `aud` that a signed login must have
    #[arg(id = "jwt-audience", long, env = "PAMPA_JWT_AUDIENCE", value_name = "TEXT")]
    #[arg(default_value = "pampa")]
    pub audience: String,
    /// The claims to try for a new character's name, such as nickname,user_metadata.name
    #[arg(id = "jwt-name-claim", long, env = "PAMPA_JWT_NAME_CLAIM", value_name = "CLAIM")]
    #[arg(value_delimiter = ',', default_value = "name")]
    pub name_claims: Vec<String>,
}

#[derive(Clone)]
enum Keys {
    One(Key),
    Set(Arc<KeySet>),
}

/// Why a token is refused. The text is for the log, and quotes claims only under a good signature.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("this gateway has none of --jwt-jwks, --jwt-public-key and --jwt-secret-file")]
    NotConfigured,
    #[error("it is not a signed JSON Web Token of a known algorithm")]
    Malformed,
    #[error("no key has its id, {0:?}")]
    UnknownKey(String),
    #[error("its key is not known, and the key set cannot be read just now")]
    KeysAway,
    #[error("it is signed by {0:?}, which the key is not for")]
    Algorithm(Algorithm),
    #[error("its signature is wrong")]
    Signature,
    #[error("it has expired")]
    Expired,
    #[error("it is not valid yet")]
    Early,
    #[error("its aud is {0}, and not --jwt-audience")]
    Audience(String),
    #[error("its iss is {0}, and not --jwt-issuer")]
    Issuer(String),
    #[error("its {0} is missing, or has a value of the wrong kind")]
    Claim(String),
}

pub(crate) struct Claims {
    /// The player's id at the studio.
    pub sub: String,
    /// The character's name. Only the first login needs it.
    pub name: String,
}

impl JwtVerifier {
    /// For HS256, HS384 or HS512.
    pub fn with_secret(secret: &str, rules: JwtRules) -> Result<Self, JwtError> {
        Ok(Self::new(Keys::One(Key::from_secret(secret)?), rules))
    }

    /// For RSA, ECDSA or Ed25519, whichever the key is.
    pub fn with_public_key(pem: &str, rules: JwtRules) -> Result<Self, JwtError> {
        Ok(Self::new(Keys::One(Key::from_pem(pem)?), rules))
    }

    /// For the JSON Web Key Set at a URL or in a file, which it follows as it changes.
    ///
    /// Call it inside the runtime. A file must be good now, but a server may be away.
    pub fn with_key_set(place: &str, rules: JwtRules) -> Result<Self, JwtError> {
        Ok(Self::new(Keys::Set(Arc::new(KeySet::follow(Source::new(place)?)?)), rules))
    }

    fn new(keys: Keys, rules: JwtRules) -> Self {
        crypto::install();
        Self { keys, rules }
    }

    pub(crate) async fn verify(&self, jwt: &str) -> Result<Claims, Refusal> {
        let header = jsonwebtoken::decode_header(jwt).map_err(|_| Refusal::Malformed)?;
        let set = match &self.keys {
            Keys::One(key) => return self.check(jwt, &header, key),
            Keys::Set(set) => set,
        };
        let check = || self.check_in_set(jwt, &header, &set.keys());
        match check() {
            // A new key may have an old id, or none.
            Err(Refusal::UnknownKey(_) | Refusal::Signature) => {
                let is_read = set.refresh().await;
                check().map_err(|refusal| match refusal {
                    Refusal::UnknownKey(_) if !is_read => Refusal::KeysAway,
                    refusal => refusal,
                })
            }
            verdict => verdict,
        }
    }

    fn check_in_set(&self, jwt: &str, header: &Header, keys: &[Key]) -> Result<Claims, Refusal> {
        let mut refusal = Refusal::UnknownKey(cut(header.kid.as_deref().unwrap_or_default()));
        for key in keys.iter().filter(|key| key.answers_to(header.kid.as_deref())) {
            match self.check(jwt, header, key) {
                Err(Refusal::Algorithm(_)) if matches!(refusal, Refusal::Signature) => {}
                Err(miss @ (Refusal::Algorithm(_) | Refusal::Signature)) => refusal = miss,
                verdict => return verdict,
            }
        }
        Err(refusal)
    }

    fn check(&self, jwt: &str, header: &Header, key: &Key) -> Result<Claims, Refusal> {
        let key = key.for_algorithm(header.alg).ok_or(Refusal::Algorithm(header.alg))?;
        let decoded = jsonwebtoken::decode::<Value>(jwt, key, &self.rules.validation(header.alg));
        let claims = decoded.map_err(|error| Refusal::of(jwt, error.into_kind()))?.claims;
        // PostgreSQL cannot hold a NUL, and an empty id would be one account for everybody.
        let sub = claims["sub"].as_str().filter(|sub| !sub.is_empty() && !sub.contains('\0'));
        let sub = sub.ok_or_else(|| Refusal::Claim("sub".into()))?.to_owned();
        Ok(Claims { sub, name: self.rules.name(&claims).to_owned() })
    }
}

impl JwtRules {
    fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.validate_nbf = true;
        validation.set_audience(&[&self.audience]);
        validation.set_required_spec_claims(&["sub", "aud", "exp"]);
        if let Some(issuer) = &self.issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        validation
    }

    /// The first good name. Failing that, the first that there is, so that its fault can be told.
    fn name<'a>(&self, claims: &'a Value) -> &'a str {
        let mut names = self.name_claims.iter().map(|claim| claim.trim()).filter_map(|claim| {
            // Auth0's custom claims are named by URLs, which have dots of their own.
            let nested = || claim.split('.').try_fold(claims, |inside, key| inside.get(key));
            claims.get(claim).or_else(nested)?.as_str()
        });
        let good = names.clone().find(|name| Name::new(name).is_ok());
        good.or_else(|| names.next()).unwrap_or_default()
    }
}

impl Refusal {
    fn of(jwt: &str, error: ErrorKind) -> Self {
        // The library looks at claims only after the signature has passed.
        let quote = |claim: &str| {
            let claims = jsonwebtoken::dangerous::insecure_decode_claims::<Value>(jwt);
            cut(&claims.unwrap_or_default()[claim].to_string())
        };
        match error {
            ErrorKind::InvalidSignature => Self::Signature,
            ErrorKind::ExpiredSignature => Self::Expired,
            ErrorKind::ImmatureSignature => Self::Early,
            ErrorKind::InvalidAudience => Self::Audience(quote("aud")),
            ErrorKind::InvalidIssuer => Self::Issuer(quote("iss")),
            ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => {
                Self::Claim(claim)
            }
            _ => Self::Malformed,
        }
    }
}

fn cut(text: &str) -> String {
    text.chars().take(QUOTED_CHARACTERS).collect()
}
