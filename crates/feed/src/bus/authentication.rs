//! How a process proves itself to NATS.

use std::{
    io,
    path::{Path, PathBuf},
};

use async_nats::{Auth, AuthError, ConnectOptions, ServerAddr};
use nkeys::KeyPair;
use pampa_proto::rpc::Credentials;
use percent_encoding::percent_decode_str;

/// The user in a NATS credentials file, such as `nsc generate creds` writes.
///
/// The client can read one too, but only once, and a user's JWT may expire and be replaced.
pub struct NatsUser {
    jwt: String,
    key: KeyPair,
}

/// Why a NATS credentials file cannot be used. No text quotes the file.
#[derive(Debug, thiserror::Error)]
pub enum NatsUserError {
    /// It is missing or not allowed.
    #[error("reading the NATS credentials in {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// It is damaged, or holds only one of the two.
    #[error("{} is not a NATS credentials file, with a user's JWT and NKEY seed", .0.display())]
    Format(PathBuf),
}

/// A credentials file goes before a user or token in a URL, and that before the cluster's secret.
pub(super) fn authenticated(servers: &[ServerAddr], credentials: &Credentials) -> ConnectOptions {
    let options = match credentials.nats_file.clone() {
        Some(path) => by_file(path),
        None => by_secret(servers, credentials.secret.clone()),
    };
    match credentials.authority.clone() {
        Some(authority) => options.add_root_certificates(authority).require_tls(true),
        None => options,
    }
}

/// The file is read for each connection.
fn by_file(path: PathBuf) -> ConnectOptions {
    ConnectOptions::with_auth_callback(move |nonce| {
        let user = NatsUser::read(&path).map_err(AuthError::new);
        std::future::ready(user.and_then(|user| user.answer(&nonce)))
    })
}

/// The client ignores a user or token in a URL, so it is taken out here.
fn by_secret(servers: &[ServerAddr], secret: Option<String>) -> ConnectOptions {
    let text = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let in_url = servers.iter().find_map(|server| Some((server.username()?, server.password())));
    match (in_url, secret) {
        (Some((user, Some(password))), _) => {
            ConnectOptions::with_user_and_password(text(user), text(password))
        }
        (Some((token, None)), _) => ConnectOptions::with_token(text(token)),
        (None, Some(secret)) => ConnectOptions::with_token(secret),
        (None, None) => ConnectOptions::new(),
    }
}

impl NatsUser {
    pub fn read(path: &Path) -> Result<Self, NatsUserError> {
        let bytes = std::fs::read(path);
        let bytes = bytes.map_err(|cause| NatsUserError::File { path: path.into(), cause })?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        let under = |heading: &str| {
            let lines = text.lines().skip_while(|line| !line.contains(heading));
            lines.map(str::trim).nth(1)
        };
        let jwt = under("BEGIN NATS USER JWT").filter(|jwt| jwt.split('.').count() == 3);
        let key = under("BEGIN USER NKEY SEED").and_then(|seed| KeyPair::from_seed(seed).ok());
        let (jwt, key) = jwt.zip(key).ok_or_else(|| NatsUserError::Format(path.into()))?;
        Ok(Self { jwt: jwt.into(), key })
    }

    fn answer(self, nonce: &[u8]) -> Result<Auth, AuthError> {
        let mut answer = Auth::new();
        answer.signature = Some(self.key.sign(nonce).map_err(AuthError::new)?);
        answer.jwt = Some(self.jwt);
        Ok(answer)
    }
}
