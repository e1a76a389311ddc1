//! Where a JSON Web Key Set is read from.

use std::{fs::File, io::Read, path::PathBuf, time::Duration};

use pampa_telemetry::system_trust;
use ureq::{Agent, http::Uri};

use super::{
    error::{JwtError, SIZE_LIMIT},
    key::Key,
};

const TIME_LIMIT: Duration = Duration::from_secs(5);
const REDIRECT_LIMIT: u32 = 3;

#[derive(Clone)]
pub(super) enum Source {
    File(PathBuf),
    Url(Uri, Agent),
}

impl Source {
    pub fn new(place: &str) -> Result<Self, JwtError> {
        if !place.contains("://") {
            return Ok(Self::File(place.into()));
        }
        let url: Uri = place.trim().parse().map_err(|_| JwtError::NotAUrl)?;
        let config = Agent::config_builder()
            .timeout_global(Some(TIME_LIMIT))
            .max_redirects(REDIRECT_LIMIT)
            .max_idle_connections(0)
            .tls_config(system_trust());
        let config = match url.scheme_str() {
            Some("https") => config.https_only(true),
            Some("http") => {
                tracing::warn!(
                    "--jwt-jwks is not https: whoever can alter it can log in as anyone"
                );
                // The client would send plain HTTP through `HTTPS_PROXY` too.
                config.proxy(None)
            }
            _ => return Err(JwtError::NotAUrl),
        };
        Ok(Self::Url(url, config.build().into()))
    }

    /// It blocks.
    pub fn read(&self) -> Result<Vec<Key>, JwtError> {
        let reader: Box<dyn Read> = match self {
            Self::File(path) => Box::new(File::open(path)?),
            Self::Url(url, agent) => {
                let answer =
                    agent.get(url).call().map_err(|cause| JwtError::Fetch(cause.into()))?;
                Box::new(answer.into_body().into_reader())
            }
        };
        let mut json = Vec::new();
        if reader.take(SIZE_LIMIT + 1).read_to_end(&mut json)? as u64 > SIZE_LIMIT {
            return Err(JwtError::TooLarge);
        }
        Key::from_set(&json)
    }
}
