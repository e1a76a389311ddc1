//! Who may see more than the process's health.

use std::net::{IpAddr, SocketAddr};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use pampa_proto::rpc::Credentials;
use subtle::ConstantTimeEq;

use crate::AdminError;

#[derive(Clone)]
pub(crate) enum Guard {
    /// Whoever is on this host. A web page that points its own name at 127.0.0.1 is not.
    Loopback,
    Secret(String),
}

impl Guard {
    pub fn new(listen: SocketAddr, credentials: &Credentials) -> Result<Self, AdminError> {
        match listen.ip().is_loopback() {
            true => Ok(Self::Loopback),
            false => {
                credentials.secret.clone().map(Self::Secret).ok_or(AdminError::Exposed(listen))
            }
        }
    }

    pub async fn check(State(guard): State<Self>, request: Request, next: Next) -> Response {
        let headers = request.headers();
        match guard {
            Self::Loopback if !names_loopback(headers) => {
                (StatusCode::FORBIDDEN, "Ask for this page at localhost or 127.0.0.1.\n")
                    .into_response()
            }
            Self::Secret(secret)
                if !bool::from(offered(headers).unwrap_or_default().ct_eq(secret.as_bytes())) =>
            {
                let challenge = [(header::WWW_AUTHENTICATE, "Basic realm=\"Pampa\"")];
                let text = "Give the cluster's secret as a bearer token, or as the password of any user.\n";
                (StatusCode::UNAUTHORIZED, challenge, text).into_response()
            }
            _ => next.run(request).await,
        }
    }
}

fn names_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| {
        let address = host.host().trim_matches(['[', ']']).parse::<IpAddr>();
        host.host().eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
    })
}

fn offered(headers: &HeaderMap) -> Option<Vec<u8>> {
    let (scheme, value) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(value.trim().into());
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
    Some(pair.split_once(':')?.1.trim().into())
}
