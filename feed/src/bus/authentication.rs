//! How a process proves itself to NATS.

use async_nats::{ConnectOptions, ServerAddr};
use pampa_proto::rpc::Credentials;
use percent_encoding::percent_decode_str;

/// The client ignores a user or token in a URL, so it is taken out here. It goes before the secret.
pub(super) fn authenticated(servers: &[ServerAddr], credentials: &Credentials) -> ConnectOptions {
    let text = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
    let in_url = servers.iter().find_map(|server| Some((server.username()?, server.password())));
    let options = match (in_url, credentials.secret.clone()) {
        (Some((user, Some(password))), _) => {
            ConnectOptions::with_user_and_password(text(user), text(password))
        }
        (Some((token, None)), _) => ConnectOptions::with_token(text(token)),
        (None, Some(secret)) => ConnectOptions::with_token(secret),
        (None, None) => ConnectOptions::new(),
    };
    match credentials.authority.clone() {
        Some(authority) => options.add_root_certificates(authority).require_tls(true),
        None => options,
    }
}
