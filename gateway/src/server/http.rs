//! The HTTP port: the browser client, its WebSocket, and the world's files.

mod forwarded;

use std::{
    net::IpAddr,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Extension, Json, Router,
    body::Bytes,
    extract::{Path, State, WebSocketUpgrade},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header, uri::Authority},
    response::{IntoResponse, Redirect, Response},
    routing::get,
};
use hyper::{server::conn::http1, service::Service};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use pampa_world::RegionId;
use tokio::time::{Instant, timeout, timeout_at};
use tower_http::{services::ServeDir, set_header::SetResponseHeaderLayer};

use self::forwarded::{Client, Forwarded};
use super::{Pass, Realm, Shared};
use crate::{
    Closing, Settings,
    connection::{self, Stream, websocket_stream},
    rate::{Bucket, Rate},
};

/// A connection takes no new request after this long, and has as long again to finish its last.
const LIFETIME: Duration = Duration::from_secs(60);
/// Requests each second on one connection.
const REQUEST_RATE: u32 = 100;
const HEAD_LIMIT: usize = 16 << 10;
/// How long a request for the world waits for the gateway to have one.
const REALM_WAIT: Duration = Duration::from_secs(5);
/// For the client that ships. What a studio's own needs is not known.
const POLICY: &str = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'";
const FOR_EVER: &str = "public, max-age=31536000, immutable";

#[derive(rust_embed::Embed)]
#[folder = "../web/static"]
struct BrowserClient;

#[derive(Clone)]
pub(super) struct Site {
    open: Router,
    /// For plain HTTP on a port that speaks TLS.
    insecure: Router,
    refused: Router,
    forwarded: Arc<Forwarded>,
    handshake: Duration,
}

impl Site {
    pub fn new(shared: &Arc<Shared>) -> Self {
        let or_else = |name, value| {
            SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value))
        };
        let open = Router::new()
            .route("/world/owners.json", get(owners))
            .route("/world/{*path}", get(world_file))
            .layer(or_else(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"))
            .route("/ws", get(websocket))
            .route("/health", get(health));
        let open = match &shared.settings.web {
            Some(folder) => open.fallback_service(ServeDir::new(folder)),
            None => {
                open.fallback(get(embedded).layer(or_else(header::CONTENT_SECURITY_POLICY, POLICY)))
            }
        };
        let open = open
            .layer(or_else(header::CACHE_CONTROL, "no-cache"))
            .layer(or_else(header::X_CONTENT_TYPE_OPTIONS, "nosniff"));
        let insecure = Router::new().route("/health", get(health)).fallback(to_https);
        Self {
            open: open.with_state(shared.clone()),
            insecure: insecure.with_state(shared.clone()),
            refused: Router::new().fallback(refuse),
            forwarded: Arc::new(Forwarded::new(shared.clone())),
            handshake: shared.settings.limits.handshake(),
        }
    }

    /// `proxy` is the peer's address if its `X-Forwarded-For` counts.
    pub async fn serve(
        self,
        stream: Box<dyn Stream>,
        pass: Pass,
        lacks_tls: bool,
        proxy: Option<IpAddr>,
    ) {
        let (router, retire_at) = match (&pass.refusal, lacks_tls) {
            (Some(_), _) => (self.refused.clone(), None),
            (None, true) => (self.insecure, None),
            (None, false) => (self.open, Some(Instant::now() + LIFETIME)),
        };
        let [router, refused] = [router, self.refused].map(TowerToHyperService::new);
        let requests = Mutex::new(Bucket::new(Rate::per_second(REQUEST_RATE), Instant::now()));
        let (pass, forwarded) = (Arc::new(pass), self.forwarded);
        let deadline = retire_at.unwrap_or(pass.deadline);
        let service = hyper::service::service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(pass.clone());
            let allowed = match proxy.map(|proxy| forwarded.admit(proxy, request.headers())) {
                None => requests.lock().is_ok_and(|mut bucket| bucket.take(Instant::now(), 1)),
                Some(None) => false,
                Some(Some(client)) => {
                    request.extensions_mut().insert(client);
                    true
                }
            };
            if allowed { &router } else { &refused }.call(request)
        });
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.handshake)
            .max_buf_size(HEAD_LIMIT)
            .keep_alive(retire_at.is_some())
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        let mut connection = pin!(connection);
        if timeout_at(deadline, &mut connection).await.is_err() && retire_at.is_some() {
            connection.as_mut().graceful_shutdown();
            _ = timeout(LIFETIME, connection).await;
        }
    }
}

async fn websocket(
    State(shared): State<Arc<Shared>>,
    Extension(pass): Extension<Arc<Pass>>,
    client: Option<Extension<Client>>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if !allows_origin(&shared.settings, &headers) {
        let why = "Pages of this origin may not connect: see --allow-origin.";
        return (StatusCode::FORBIDDEN, why).into_response();
    }
    let Some(pass) = client.map_or(Some(pass), |Extension(client)| client.connect(&shared)) else {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    };
    if pass.refusal.is_some() {
        return refuse(Extension(pass)).await.into_response();
    }
    // A message may hold several frames, but more than this would be a flood anyway.
    let largest = shared.settings.limits.frame_bytes as usize * 4;
    upgrade
        .read_buffer_size(512)
        .write_buffer_size(0)
        .max_write_buffer_size(64 << 10)
        .max_message_size(largest)
        .max_frame_size(largest)
        .on_upgrade(async move |socket| {
            let limits = &shared.settings.limits;
            let (stream, deadline) =
                (websocket_stream(socket, limits), Instant::now() + limits.handshake());
            shared.connections.spawn(connection::serve(stream, pass, deadline, shared.clone()));
        })
}

/// Only browsers send `Origin`, and only they can be made to connect by a stranger's page.
fn allows_origin(settings: &Settings, headers: &HeaderMap) -> bool {
    let Some(origin) = headers.get(header::ORIGIN) else { return true };
    let Ok(origin) = origin.to_str() else { return false };
    if settings.allow_origin.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
        return true;
    }
    let Some(host) = host(headers) else { return false };
    // A stranger can point a name of their own at this host, and only a certificate gives that away.
    let name = host.host().trim_matches(['[', ']']);
    let rebound = !origin.starts_with("https://")
        && name.parse::<IpAddr>().is_err()
        && name.rsplit('.').next() != Some("localhost");
    !rebound && origin.parse::<Uri>().is_ok_and(|origin| origin.authority() == Some(&host))
}

fn host(headers: &HeaderMap) -> Option<Authority> {
    headers.get(header::HOST)?.to_str().ok()?.parse().ok()
}

async fn realm(shared: &Shared) -> Result<Arc<Realm>, StatusCode> {
    shared.realm(Instant::now() + REALM_WAIT).await.ok_or(StatusCode::SERVICE_UNAVAILABLE)
}

async fn world_file(
    State(shared): State<Arc<Shared>>,
    Path(path): Path<String>,
    headers: HeaderMap,
) -> Result<Response, StatusCode> {
    let realm = realm(&shared).await?;
    let file = realm.files.get(&path).ok_or(StatusCode::NOT_FOUND)?;
    let version = &file.tag();
    let caching = file.immutable.then_some([(header::CACHE_CONTROL, FOR_EVER)]);
    let encoding = file.encoding.as_deref().map(|encoding| [(header::CONTENT_ENCODING, encoding)]);
    let response = tagged(&headers, version, &file.content_type, file.body.clone());
    Ok((caching, encoding, response).into_response())
}

async fn owners(State(shared): State<Arc<Shared>>) -> Result<Json<Vec<u64>>, StatusCode> {
    let realm = realm(&shared).await?;
    let directory = realm.directory.borrow();
    let owner = |region| directory.owner(RegionId(region)).unwrap_or_default().0;
    Ok(Json((0..directory.regions.len() as u32).map(owner).collect()))
}

async fn embedded(uri: Uri, headers: HeaderMap) -> Result<Response, StatusCode> {
    let path = Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty());
    let file = BrowserClient::get(path.unwrap_or("index.html")).ok_or(StatusCode::NOT_FOUND)?;
    let version = hex::encode(&file.metadata.sha256_hash()[..8]);
    Ok(tagged(&headers, &version, file.metadata.mimetype(), Bytes::from_owner(file.data)))
}

/// Leaves the body out if the browser has this version.
fn tagged(request: &HeaderMap, version: &str, content_type: &str, body: Bytes) -> Response {
    let tag = format!("\"{version}\"");
    let headers = [(header::ETAG, tag.as_str()), (header::CONTENT_TYPE, content_type)];
    match request.get(header::IF_NONE_MATCH).is_some_and(|known| known == &tag) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, body).into_response(),
    }
}

/// Anyone may ask, so the cause is left to the admin port's `/readyz`.
async fn health(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    match shared.realm.borrow().as_ref().is_some_and(|realm| realm.readiness.borrow().is_ok()) {
        true => (StatusCode::OK, "taking players\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "not taking players\n"),
    }
}

async fn to_https(headers: HeaderMap) -> Result<Redirect, StatusCode> {
    let host = host(&headers).ok_or(StatusCode::BAD_REQUEST)?;
    Ok(Redirect::temporary(&format!("https://{host}/")))
}

async fn refuse(Extension(pass): Extension<Arc<Pass>>) -> (StatusCode, String) {
    match &pass.refusal {
        Some(why @ Closing::Crowded) => (StatusCode::TOO_MANY_REQUESTS, why.to_string()),
        Some(why) => (StatusCode::SERVICE_UNAVAILABLE, why.to_string()),
        None => (StatusCode::TOO_MANY_REQUESTS, Closing::Flood("requests").to_string()),
    }
}
